#pragma once

#include "replay/experiments/verify/verify.h"

/* Prints nothing for a record that time ran out for: the summary counts those. */
void view_verified_record(const struct verified_record *result);
void view_verified_summary(const struct verified_records *results);
