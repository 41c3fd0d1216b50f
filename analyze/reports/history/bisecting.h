/* The history's part in a bisection: it supplies the range, and keeps the result. */
#pragma once

#include "base/json.h"

/* The last good and the first bad commit of a test's failure, and when that one was tested. */
int history_bisect_range(const char *path, const char *group, const char *test, char **ret_good,
			 char **ret_bad, int64_t *ret_bad_ns, struct error *err);
/*
 * `result` is what bisect.json holds, and `failed_ns` is when the failure that it explains
 * happened. Returns 1, or 0 if the failure has no entry.
 */
int history_keep_bisection(const char *path, const char *group, const char *test,
			   const json_t *result, int64_t failed_ns, struct error *err);
