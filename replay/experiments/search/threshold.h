/* Finds where, between a number that fails and one that passes, the failure begins. */
#pragma once

#include "replay/experiments/search/boundary.h"

#define THRESHOLD_UNLIMITED UINT64_MAX

/* A question is a pointer to the uint64_t to try. */
struct threshold {
	uint64_t fails;	 /* the failing number nearest to the passing ones */
	uint64_t passes; /* its neighbour, one step away */
	struct tally at_fails;
	struct tally at_passes;
};

/*
 * Moves `fails` and `passes` towards each other, in multiples of `step`. Returns 1 if fresh trials
 * confirm the result, and 0 if failures and passes are scattered, as they are for a seed.
 */
int threshold_find(struct oracle *oracle, const struct rates *rates, uint64_t step,
		   struct threshold *threshold, struct error *err);
