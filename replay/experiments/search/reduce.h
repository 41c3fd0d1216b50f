/*
 * Shortens a sequence for as long as the test still fails: it tries to cut halves, then quarters,
 * and so on down to single items, and last any two neighbours, such as an option and its value.
 */
#pragma once

#include "replay/experiments/search/oracle.h"

/* A question is a pointer to one of these: does it still fail without these items? */
struct cut {
	size_t start;
	size_t length;
};

struct reduction {
	struct oracle *oracle;
	size_t count;	/* the items that are left */
	size_t repeats; /* misses in a row that it takes to give up a cut */
	/* Makes a cut for good. Later cuts count from the items that remain. */
	void (*accept)(void *context, struct cut cut);
	void *context;
};

/* On success no single item, and no two neighbours, can be cut. */
int reduce(struct reduction *reduction, struct error *err);
/* The `repeats` at which a flaky test loses about one good cut in a hundred. */
size_t reduce_repeats_for(const struct tally *tally);
