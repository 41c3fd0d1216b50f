/* What a count of hits says about the rate behind it. */
#pragma once

#include "base/macros.h"

struct interval {
	double low;
	double high;
};

/* Wilson's 95% score interval, which stays honest at 0 of n and n of n. */
struct interval rate_interval(size_t hits, size_t trials);

/* The logarithm of the number of ways to choose k of n. */
double log_choose(size_t n, size_t k);
