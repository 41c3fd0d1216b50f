/* The runs that are recorded under one root, each as the few facts that sort it. */
#pragma once

#include "capture/record/record.h"

/*
 * The labels by which a runner says what it expects: a failure (xfail=yes), an exit status other
 * than 0 (xfail=exit), or a status of its own for a skip (skip-status=4).
 */
#define LABEL_XFAIL "xfail"
#define LABEL_SKIP_STATUS "skip-status"

#define TITLE_UNEXPECTED_PASS "passed, but was expected to fail"

enum run_status {
	RUN_PASSED,
	RUN_FAILED,
	RUN_SKIPPED,
	RUN_XFAILED, /* it failed, as its runner expects it to */
	RUN_LIVE,    /* its recorder is still running, so it has no result yet */
};

#define RUN_STATUS_COUNT (RUN_LIVE + 1)

/* What is not known is NULL or 0. */
struct run_summary {
	char *dir;
	char *pack;	    /* PACK or PACK/NAME, if `dir` is a temporary copy of that */
	char *name;	    /* never NULL */
	struct strv labels; /* NAME=value */
	char *commit;
	char *host;
	uint64_t command_hash; /* see regression_hash_command */
	int64_t started_ns;
	double duration;
	struct outcome outcome;
	enum run_status status;

	/* As in struct run_result. A run that failed has at least one failure. */
	struct run_failures failures;
	bool ran_all_cases;
	char *seed;
	char *diagnosis;
	bool infrastructure;

	uint64_t setup_hash; /* equal for runs of one command under the same conditions */
	bool passed_on_retry;
};

struct damaged_record {
	char *dir;
	char *error;
};

struct regression {
	char *root;
	struct {
		VEC_OF(struct run_summary); /* in order of path */
	} runs;
	struct {
		VEC_OF(struct damaged_record);
	} damaged;
};

struct regression_options {
	const char *config; /* as in struct analysis_options */
	/* Told every few records; may be NULL. */
	void (*progress)(size_t done, size_t total);
};

#define cleanup_regression cleanup(regression_release)

/*
 * `root` is a folder of records, a record or a pack, and stays as it is. A record's logs are read
 * only where the result in its run.json is missing or out of date. A record that cannot be read is
 * set aside, and finding none is no error. `options` may be NULL.
 */
int regression_load(const char *root, const struct regression_options *options,
		    struct regression *ret, struct error *err);
void regression_release(struct regression *regression);

size_t regression_count(const struct regression *regression, enum run_status status);
/* When its first run started. */
int64_t regression_started_ns(const struct regression *regression);
/* The value that all runs have for a label, or NULL. */
const char *regression_common_label(const struct regression *regression, const char *name);
uint64_t regression_hash_command(char *const *argv);

/* What the user knows it as: its folder, or its pack. */
const char *run_path(const struct run_summary *run);
/* The value of a label, or NULL. "host", "commit" and "test" need no label. */
const char *run_label(const struct run_summary *run, const char *name);
/* Fails a run for a reason that its record does not show. */
void run_set_failed(struct run_summary *run, const char *title);
/* What a runner that gave these labels makes of a run whose own status is `own`. */
enum run_status run_status_by_labels(enum run_status own, const struct outcome *outcome,
				     const struct strv *labels);
/* "passed", "failed", "skipped", "xfailed" or "live" */
const char *run_status_name(enum run_status status);
