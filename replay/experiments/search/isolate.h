/*
 * Delta debugging: of the differences between a failing run and a passing one, finds the fewest
 * that bring the failure. A question is an array of bool with one element for each difference:
 * true where the trial is as the failing run was, false where it is as the passing one.
 *
 * One bisection finds the last difference that is needed. With that one held, the next bisection
 * looks at those before it, until the held ones are enough. So k causes among n differences take
 * about k * log2(n) trials.
 */
#pragma once

#include "replay/experiments/search/boundary.h"

struct member {
	size_t difference;
	struct tally without; /* the rest of the set, without this one */
	/* Without it the run fails in another way, so it only lets the run get far enough. */
	bool prerequisite;
	/* Parted from the others of its kind it breaks the run, so `without` lacks them all. */
	bool inseparable;
};

/* Differences that are enough for the failure, and none of which can be spared. */
struct explanation {
	VEC_OF(struct member);
	struct tally with; /* these, and all else as in the passing run */
};

struct isolation {
	VEC_OF(struct explanation); /* several if the failure has separate causes */
	struct rates rates;	    /* the failing and the passing run as they are */
	/* The fewest differences that gave the failure in any trial: the answer if time runs out.
	 */
	bool *suspects;
};

#define cleanup_isolation cleanup(isolation_release)

/* `baseline` holds the trials of the failing run so far, among them a hit. */
int isolate(struct oracle *oracle, size_t differences, const struct tally *baseline,
	    struct isolation *out, struct error *err);
void isolation_release(struct isolation *isolation);
