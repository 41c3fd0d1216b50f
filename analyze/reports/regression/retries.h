/* A runner may try a failed test again, as `ctest --repeat until-pass` does. */
#pragma once

#include "analyze/reports/regression/regression.h"

/* Of all that a retry has in common with the first try. `seed` may be NULL. */
uint64_t retries_hash_setup(const struct record *record, const char *seed);
/* Sets `passed_on_retry` in each failed run whose retries, one after another, led to a pass. */
void retries_mark(struct regression *regression);
