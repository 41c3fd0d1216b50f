/* The path from cause to symptom, through the most suspicious line. */
#pragma once

#include "base/vec.h"

struct cause;
struct localization;

struct step {
	/* In this order: "commit", "condition", "injection", "line", "output", "failure". */
	const char *kind;
	char *text;
	char *detail; /* or NULL */
};

struct chain {
	VEC_OF(struct step);
};

/* The cause must be ranked. A step of which nothing is known is left out. */
void chain_make(const struct localization *localization, const struct cause *cause,
		struct chain *chain);
void chain_release(struct chain *chain);
