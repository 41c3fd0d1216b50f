/* The lines and functions that one cause's failing runs executed, the most suspicious first. */
#pragma once

#include "analyze/coverage/coverage.h"
#include "analyze/ranking/clues.h"
#include "analyze/ranking/formula.h"
#include "analyze/ranking/scope.h"

/* How many of some runs executed each line. */
struct spectrum {
	struct ids runs_by_line;
	size_t runs;
};

struct evidence {
	const struct clue *clue; /* NULL if there is none */
	bool exact;		 /* it points at this line, and not only into its function */
};

struct suspect {
	uint32_t line; /* for a function, its best line */
	struct counts counts;
	double spectrum; /* by the formula alone */
	double score;
	struct evidence evidence[CLUE_KIND_COUNT]; /* the strongest of each kind */
	bool test_code;				   /* so its score was halved */
	/* It shares the places from `rank` to `last_rank` with all that have the same score. */
	size_t rank;
	size_t last_rank;
};

struct suspects {
	VEC_OF(struct suspect);
};

struct ranking {
	struct suspects lines;
	struct suspects functions;
};

struct ranking_input {
	const struct catalog *catalog; /* with its functions assigned */
	const enum file_scope *scopes;
	const struct spectrum *failing;
	const struct spectrum *passing;
	const struct formula *formula;
	const struct clues *clues; /* must outlive the ranking; NULL ranks by the formula alone */
};

void spectrum_add(struct spectrum *spectrum, const struct coverage *coverage);
void spectrum_join(struct spectrum *spectrum, const struct spectrum *more);
size_t spectrum_runs_of(const struct spectrum *spectrum, uint32_t line);

/* A score is the weighted mean of the formula's and of each kind of clue that is at hand. */
void ranking_make(const struct ranking_input *input, struct ranking *ret);
void ranking_release(struct ranking *ranking);

/* "the top of the access stack", "in the same function as frame 2 of the freed stack" */
ALLOCATES char *evidence_describe(const struct evidence *evidence);
/* "3", or "3-7" for a tie. */
ALLOCATES char *suspect_rank_text(const struct suspect *suspect);
