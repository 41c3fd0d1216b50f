/* Whether the result that sealing left in run.json can stand in for reading the logs. */
#pragma once

#include "capture/record/record.h"

/*
 * The record's result, or NULL if it has none or today's rules might give
 * another. `config` is as in struct analysis_options.
 */
const struct run_result *stored_result(const struct record *record, const char *config);
/* Makes the result anew from the logs. If they cannot be read, it stays. */
void stored_result_renew(struct record *record);
