/* Removes the records of a regression that are no longer wanted, and nothing but records. */
#pragma once

#include "analyze/reports/regression/regression.h"

/* A record must meet every condition that is set. */
struct prune_options {
	bool passed;	   /* it is known to have passed, been skipped or failed as expected */
	double older_than; /* seconds since it ended; negative for any age */
	bool dry_run;
};

struct spared_record {
	char *dir;
	char *reason;
};

struct pruning {
	struct strv removed;
	size_t removed_failures;
	size_t errors; /* of the spared ones, those that the system refused to remove */
	struct {
		VEC_OF(struct spared_record); /* they met the conditions */
	} spared;
};

#define cleanup_pruning cleanup(pruning_release)

/* First finishes any prune that was killed. Stops between two records if interrupt_pending. */
void prune_regression(const struct regression *regression, const struct prune_options *options,
		      struct pruning *ret);
void pruning_release(struct pruning *pruning);
