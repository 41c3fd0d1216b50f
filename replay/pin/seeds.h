/* From a seed to a whole schedule for one record. */
#pragma once

#include "analyze/compare/run/analysis.h"

/* Seeds count from here. The first forces no switch, and has the recorded time and process id. */
#define FIRST_SEED 1

/* What all the schedules of one search have in common, with the values of the first seed. */
struct schedule schedule_base(const struct record *record, const struct analysis *analysis);
/* Any schedule of a search can serve as the `base`. */
struct schedule schedule_for_seed(const struct schedule *base, uint64_t seed);
