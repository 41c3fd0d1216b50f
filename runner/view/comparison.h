/* Two runs on the terminal. */
#pragma once

#include "analyze/compare/run/compare.h"
#include "capture/conditions/conditions.h"

/*
 * The two failures side by side, both runs' injected faults, and the console diff if it was
 * computed and is not empty. The caller prints the verdict and `comparison->reason`.
 */
void view_comparison(const char *name_a, const struct analysis *a, const char *name_b,
		     const struct analysis *b, const struct comparison *comparison);

/* The same in two parts, for a caller with something to print between them. */
void view_failures(const char *name_a, const struct analysis *a, const char *name_b,
		   const struct analysis *b, const struct comparison *comparison);
void view_console_diff(const char *name_a, const char *name_b, const struct console_diff *diff);

/* How two records' commands and conditions differ, in the columns of view_failures. */
void view_differences(const struct differences *differences);
