/* How a line ran may tell the failing runs apart better than that it ran. */
#pragma once

#include "analyze/reports/ranking/spectrum.h"

struct trait {
	enum trait_kind kind;
	unsigned first_level;
	unsigned last_level;
	struct counts counts; /* of the runs at those levels */
	double score;
};

/* The levels that the formula scores highest for the line. */
struct trait trait_find(const struct spectrum *failing, const struct spectrum *passing,
			const struct formula *formula, uint32_t line, enum trait_kind kind);

/* "repetition" or "branch" */
const char *trait_kind_name(enum trait_kind kind);
/* "runs 4 to 7 times in 9 failing runs and 2 passing" */
ALLOCATES char *trait_describe(const struct trait *trait);
