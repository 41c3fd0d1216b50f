/*
 * Finds the first of the positions 0 to `top` at which a test fails, given that it fails at `top`
 * and at every position after the first. The caller runs the trials:
 *
 *	while ((count = boundary_propose(&boundary, positions, width)) > 0)
 *		for each position: boundary_learn(&boundary, position, whether it was a hit);
 *
 * For a steady test this is bisection. For a flaky one it keeps a probability for each position,
 * always probes where that is split in half, and so recovers from answers that misled it.
 */
#pragma once

#include "base/vec.h"
#include "replay/experiments/search/oracle.h"

/* What is known of a test's rates on the two sides of any boundary. */
struct rates {
	struct tally failing;
	struct tally passing;
	bool flaky;
};

struct probe {
	uint64_t position;
	bool hit;
};

struct boundary {
	uint64_t top;
	const struct rates *rates;
	VEC_OF(struct probe); /* in order of position */
};

#define cleanup_boundary cleanup(boundary_release)

/* Stores up to `width` positions to try next, and returns how many: 0 once it is settled. */
size_t boundary_propose(const struct boundary *boundary, uint64_t *positions, size_t width);
void boundary_learn(struct boundary *boundary, uint64_t position, bool hit);
/* The likeliest first failing position. */
uint64_t boundary_best(const struct boundary *boundary);
void boundary_release(struct boundary *boundary);
