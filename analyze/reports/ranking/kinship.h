/*
 * Which failures come from one fault, where their reports cannot tell. A crash's stack names a
 * cause, but a wrong answer only names the test that noticed it, and one fault gives many of those.
 */
#pragma once

#include "analyze/reports/ranking/ranking.h"

/* Fewer groups than this may share a line by chance. */
#define KINSHIP_LEAST_GROUPS 3

/*
 * For each of `count` groups of failing runs, the index of the first group of its family. It takes
 * the line that best separates the failing runs from the passing ones, makes a family of the groups
 * whose runs all execute it, and repeats that with the rest. A NULL group stays by itself.
 */
ALLOCATES size_t *kinship_find(const struct spectrum *const *groups, size_t count,
			       const struct spectrum *passing, size_t line_count);
