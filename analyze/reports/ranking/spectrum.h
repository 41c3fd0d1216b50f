/* How many of some runs executed each line, and in what way. */
#pragma once

#include "analyze/reports/coverage/coverage.h"
#include "analyze/reports/ranking/formula.h"

/* Runs that all executed a line can still differ in these. Each sorts them into levels. */
enum trait_kind {
	TRAIT_REPETITION, /* level n: the line ran from 2^n to 2^(n+1) - 1 times */
	TRAIT_BRANCH,	  /* an enum branch_level */
	TRAIT_KIND_COUNT,
};

/* How often the next line of code ran, beside this one. */
enum branch_level {
	BRANCH_NEVER,
	BRANCH_SOMETIMES,
	BRANCH_ALWAYS,
	BRANCH_MORE_OFTEN,
};

#define TRAIT_LEVELS 20

struct spectrum {
	struct ids runs_by_line;
	struct ids runs_by_trait[TRAIT_KIND_COUNT][TRAIT_LEVELS];
	size_t runs;
};

void spectrum_add(struct spectrum *spectrum, const struct catalog *catalog,
		  const struct coverage *coverage);
void spectrum_join(struct spectrum *spectrum, const struct spectrum *more);
void spectrum_release(struct spectrum *spectrum);

/* No run executed a line whose id is this or higher. */
size_t spectrum_line_count(const struct spectrum *spectrum);
size_t spectrum_runs_of(const struct spectrum *spectrum, uint32_t line);
size_t spectrum_runs_at(const struct spectrum *spectrum, uint32_t line, enum trait_kind kind,
			unsigned level);
/* The four counts, given how many runs of each spectrum count as having executed a line. */
struct counts spectrum_counts(const struct spectrum *failing, const struct spectrum *passing,
			      size_t failed, size_t passed);
