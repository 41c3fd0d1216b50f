/* Whether two runs had the same outcome. docs/same-failure.md has the rules. */
#pragma once

#include "analyze/compare/diff/console_diff.h"
#include "analyze/compare/run/fate.h"

/* The evidence that decided. */
enum basis {
	BASIS_FINDING,
	BASIS_CONSOLE,
	BASIS_STATUS,
};

/* A record, or a bare log with `record` NULL. */
struct compared_run {
	const struct record *record;
	const char *log;
	const struct analysis *analysis;
};

struct compare_options {
	const char *config; /* as in struct analysis_options */
	bool strict;	    /* the consoles must be equal too */
	bool loose;	    /* compare by cause, as across commits: `group`, not `signature` */
	bool same_code;	    /* both ran the very same files, so no edit can have moved a line */
	bool want_diff;	    /* fill in `diff` if the runs are not the same */
};

struct comparison {
	bool same;
	enum basis basis;
	char *reason; /* one sentence: what agreed, or the first thing that did not */
	/* A fault that was injected in the first run did not fire in the second. */
	bool injection_missed;
	bool injections_differ; /* that, or the second run had one that the first had not */
	json_t *injections;	/* NULL if neither run had any */
	/* The two findings that decided, in the runs' analyses; either may be NULL. */
	const struct finding *finding_a;
	const struct finding *finding_b;
	struct fates fates; /* of the first run's failures */
	/* The second run did not fail, but that proves nothing: why, as a clause; or NULL. */
	char *not_run;
	struct console_diff diff;
};

#define cleanup_comparison cleanup(comparison_release)

int compare_runs(const struct compared_run *a, const struct compared_run *b,
		 const struct compare_options *options, struct comparison *ret, struct error *err);
void comparison_release(struct comparison *comparison);

/* "finding", "console" or "status" */
const char *basis_name(enum basis basis);
/* Sets "basis", "reason", "diff", "failures" and, where faults were injected, "injections". */
void comparison_add_to_json(const struct comparison *comparison, json_t *object);
