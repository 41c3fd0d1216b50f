/* A bisection on the terminal. Steps and results are JSON, as in bisect.json. */
#pragma once

#include "replay/experiments/bisect/bisect.h"

/* These go to stderr, as progress. */
void view_bisect_start(const struct bisection *bisection);
void view_bisect_step(const json_t *step);

void view_bisect_result(enum search_status status, const json_t *result);

/* A stored result in one line, or NULL if it names no commit and no range. */
char *describe_bisection(const json_t *result);
