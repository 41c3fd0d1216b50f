/* Compares stacks frame by frame, allowing for one log that shows more than the other. */
#pragma once

#include "analyze/logs/finding/finding.h"

/*
 * How the identifying stacks differ, in words; or NULL. `ret_compared` says whether both findings
 * had frames to compare. Unless `same_code`, an edit may have moved a line.
 */
const char *stacks_mismatch(const struct finding *a, const struct finding *b, bool same_code,
			    bool *ret_compared);

/* A checkout may lie anywhere, but within one, net/mod.rs is not disk/mod.rs. */
bool same_source(const char *a, const char *b);
