/* What became of one run's failure in another run. */
#pragma once

#include "analyze/compare/run/analysis.h"

enum fate {
	FATE_SAME,
	FATE_GONE,
	FATE_CHANGED, /* its test case, or the run, failed in another way */
	FATE_SKIPPED, /* it was skipped, or is expected to fail */
	FATE_NOT_RUN, /* the run has no such test case */
};

struct failure_fate {
	const struct finding *finding;
	enum fate fate;
};

struct fates {
	VEC_OF(struct failure_fate);
};

/*
 * For a failure of run `a` that run `b` does not have. `has_new_failure` says whether `b` has one
 * that `a` does not.
 */
enum fate fate_without_twin(const struct finding *failure, const struct analysis *a,
			    const struct analysis *b, bool has_new_failure);

/* "reproduced", "passed", "different", "skipped" or "not-run" */
const char *fate_name(enum fate fate);
/* [{"test", "title", "group", "verdict"}] */
json_t *fates_to_json(const struct fates *fates);
