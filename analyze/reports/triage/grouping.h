/* Which failures are one cause, and which record stands for it. Private to triage.c. */
#pragma once

#include "analyze/reports/triage/triage.h"

void occurrences_collect(struct triage *triage);
/* Adds a cause, with its occurrences and runs, for each set of occurrences that belong together. */
void causes_collect(struct triage *triage);
/* Orders the cause's occurrences, and sets `shortest` and `failure`. */
void cause_choose_record(const struct triage *triage, struct cause *cause);
