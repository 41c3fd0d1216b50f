/* The lines and functions that one cause's failing runs executed, the most suspicious first. */
#pragma once

#include "analyze/reports/ranking/clues.h"
#include "analyze/reports/ranking/scope.h"
#include "analyze/reports/ranking/trait.h"

struct clue_match {
	const struct clue *clue; /* NULL if there is none */
	bool exact;		 /* it points at this line, and not only into its function */
};

struct suspect {
	uint32_t line; /* for a function, its best line */
	struct counts counts;
	double spectrum; /* by the formula alone */
	double score;
	struct trait trait; /* the most telling; its score is 0 if none beats the spectrum */
	struct clue_match evidence[CLUE_KIND_COUNT]; /* the strongest of each kind */
	bool test_code;				     /* so its score was halved */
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
	bool crashed;		   /* the failing runs stopped midway */
};

/* A score is the weighted mean of what coverage says and of each kind of clue that is at hand. */
void ranking_make(const struct ranking_input *input, struct ranking *ret);
void ranking_release(struct ranking *ranking);

/* "the top of the access stack", "in the same function as frame 2 of the freed stack" */
ALLOCATES char *evidence_describe(const struct clue_match *evidence);
/* "3", or "3-7" for a tie. */
ALLOCATES char *suspect_rank_text(const struct suspect *suspect);
