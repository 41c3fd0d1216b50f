/* A difference that `why` varies, in words. */
#pragma once

#include "replay/experiments/why/numbers.h"

/* Its state in one of the two runs: "LC_ALL=tr_TR.UTF-8", "nofile limit 256", "no file app.conf" */
ALLOCATES char *factor_describe(const struct record *record, const struct difference *factor,
				bool failing);
/* "fails at 299 and below (5 of 5), not at 300 (0 of 5)" */
ALLOCATES char *factor_describe_threshold(const struct difference *factor,
					  const struct threshold *threshold);
