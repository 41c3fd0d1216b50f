/* Which of the seeds around a run are the ones that matter. */
#pragma once

#include "analyze/compare/run/analysis.h"

/* Sets `decides` in each tool's last printed seed before the failure, or else in its first. */
void seeds_mark_deciding(struct analysis *analysis);
/* For people: its label, or the seed in its command, its log or its environment. NULL if none. */
char *seed_of_run(const struct record *record, const struct analysis *analysis);
