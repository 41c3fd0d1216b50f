/* Evidence other than coverage: places that a stack or a commit points at. */
#pragma once

#include "analyze/logs/finding/finding.h"

enum clue_kind {
	CLUE_STACK,
	CLUE_INJECTION,
	CLUE_COMMIT,
	CLUE_KIND_COUNT,
};

struct clue {
	enum clue_kind kind;
	double strength; /* up to 1 */
	char *file;	 /* as for source_path_matches; NULL if only the function is known */
	long line;
	char *function; /* or NULL */
	char *source;	/* "frame 2 of the freed stack", "commit 1a2b3c4d5e6f" */
};

struct clues {
	VEC_OF(struct clue);
};

/* What a clue of full strength is worth, where the best possible spectrum is worth 1. */
double clue_kind_weight(enum clue_kind kind);
/* "stack", "injection" or "commit" */
const char *clue_kind_name(enum clue_kind kind);

/* Adds the frames of user code. The nth has 1/n of `strength`. `name` is "the freed stack". */
void clues_add_stack(struct clues *clues, enum clue_kind kind, const struct stack *stack,
		     const char *name, double strength);
/* Adds a finding's stacks, or else its place. False if it gives no place at all. */
bool clues_add_finding(struct clues *clues, enum clue_kind kind, const struct finding *finding);
void clues_release(struct clues *clues);
