/* The seeds that logs print, and how the tool that printed one takes it back. */
#pragma once

#include "base/strv.h"

struct seed_source {
	const char *tool;
	const char *trigger; /* the seed is the word that follows, or that this ends in */
	/* Text in an argument or a variable that asks for a fresh seed. A blank may part two. */
	const char *requests[4];
	const char *option;	      /* with the seed appended, it replaces a request */
	const char *variables[2];     /* set to the seed */
	const char *options_variable; /* holds further options, so `option` can be added there */
	const char *marks[2]; /* in a program that takes `option`; a binary needs the first */
	const char *used_by;  /* if set, a binary without this text never draws from the seed */
};

/* It ends with a zeroed row. */
extern const struct seed_source seed_sources[];
/* One of these is in any other line that gives a seed. It ends with NULL. */
extern const char *const seed_words[];

struct seed {
	char *text; /* TOOL=value; for an unknown tool, the line's own word, as in "SEED=7" */
	uint64_t line;
	bool decides; /* of its tool's seeds, it is that of the program that failed */
};

struct seeds {
	VEC_OF(struct seed); /* in the order of the log, with repeats */
};

void seeds_release(struct seeds *seeds);

/* As `text` of struct seed, if the line gives a seed; else NULL. */
char *seed_in_line(const char *text);
/* Whether the line only tells of a seed. A replay that is given the seed words it otherwise. */
bool line_announces_seed(const char *text);

/* Where a list of arguments or variables gives a seed: "+seed=7", "SEED=7", "--seed" "7". */
struct given_seed {
	size_t index;
	size_t offset;
	size_t length;
};

/* Finds the next one after `seed`, which starts out zeroed. */
bool seed_next_given(const struct strv *words, struct given_seed *seed);
