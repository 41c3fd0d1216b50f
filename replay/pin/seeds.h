/* From a seed to a whole schedule for one record. */
#pragma once

#include "analyze/compare/run/analysis.h"

/* Seeds count from here. The first forces no switch, and has the recorded time and process id. */
#define FIRST_SEED 1

/* What all the schedules of one search have in common, with the values of the first seed. */
struct schedule schedule_base(const struct record *record, const struct analysis *analysis);
/* Any schedule of a search can serve as the `base`. */
struct schedule schedule_for_seed(const struct schedule *base, uint64_t seed);

/*
 * What a search learns from its runs. It takes effect only at the end of a round of seeds, so that
 * the seeds of one round can run side by side and still give the same result.
 */
struct lessons {
	struct code_places sharing;
};

/* The last seed of the round that `seed` is in. */
uint64_t seed_round_end(uint64_t seed);
/* Call it for each seed in turn. */
void lessons_add(struct lessons *lessons, uint64_t seed, const struct schedule_log *log,
		 struct schedule *base);
/* Returns whether the run was preempted in a loop that `base` did not know. Try its seed again. */
bool schedule_learn_spins(struct schedule *base, const struct schedule_log *log);
