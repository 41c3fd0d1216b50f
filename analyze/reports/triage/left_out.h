/* The files that a cause's record needs and does not hold. */
#pragma once

#include "analyze/reports/triage/triage.h"

/* Appends "PATH (SIZE, REASON)" for each. */
void cause_list_left_out(const struct cause *cause, struct strv *files);
