/* What a record or a log says: its findings, and whether and how it failed. */
#pragma once

#include "analyze/logs/finding/finding.h"
#include "analyze/logs/finding/test_cases.h"
#include "analyze/logs/rules/seeds.h"
#include "capture/record/record.h"

struct analysis_options {
	const char *config;	    /* a refail.json; NULL looks for the project's */
	const struct strv *symbols; /* --symbols paths, or NULL */
	const char *only;	    /* judge the run by this test case alone; or NULL */
	bool symbolize; /* resolve frames that lack a line; loads libdw if there are any */
	/* Of the record's console, which the analysis finishes; or NULL. */
	struct follower *follower;
};

struct analysis {
	struct findings findings; /* in order of their first line */
	struct test_cases cases;
	struct outcome outcome;
	bool failed;
	bool skipped; /* by its exit status, or because its harness ran no test */
	/* The finding that names the failure best, or NULL. It points into `findings`. */
	const struct finding *primary;
	/*
	 * The best finding of each failure; see failures.h. The first names the run, unless a stack
	 * that refail took does. It is empty if the run failed without a report.
	 */
	struct {
		VEC_OF(const struct finding *);
	} failures;
	bool is_narrowed; /* to one test case, by `only` */
	/* The known pattern that blames the infrastructure rather than the test, or NULL. */
	const struct finding *infrastructure;

	char *title;	 /* one line: the primary finding's, or the ending, or "passed" */
	char *signature; /* equal for the same failure of one test */
	char *group;	 /* looser: equal for one cause across tests, seeds and commits */

	/* Where no finding with a place says why it failed: the line that says it best, or NULL. */
	char *last_words;
	char *broken_rule;	 /* of --pass-pattern or of the runner, as a clause; or NULL */
	bool status_is_expected; /* the runner judges by the output alone */
	char *console_group;	 /* `group`, without the stacks that refail took itself */

	struct strv seeds;	    /* TOOL=value for each seed that the run printed */
	struct seeds printed_seeds; /* the same, with repeats */
	char *seed;	      /* the one that tells this run from its test's others, or NULL */
	struct strv warnings; /* what was cut, and symbols that did not match */
};

#define cleanup_analysis cleanup(analysis_release)

/* Reads the record's logs under its own patterns. Symbols come from its manifest, if loaded. */
int analysis_of_record(const struct record *record, const struct analysis_options *options,
		       struct analysis *ret, struct error *err);
/* A bare log, whose outcome is unknown. "-" is standard input. */
int analysis_of_log(const char *path, const struct analysis_options *options, struct analysis *ret,
		    struct error *err);
void analysis_release(struct analysis *analysis);

/*
 * The run's own report that names it, or NULL. A closing count adds nothing to the exit status, and
 * is none. A test bench's "TEST FAILED" is one, since simulators exit 0.
 */
const struct finding *analysis_naming_finding(const struct analysis *analysis);

/* The finding behind the failure that has this group in the run's result; else `primary`. */
const struct finding *analysis_failure_of_group(const struct analysis *analysis, const char *group);
/* The test case that was running when the log ended, or NULL. */
const char *analysis_unfinished_case(const struct analysis *analysis);
/* For a run that failed: whether it went on to its end, so that its other test cases passed. */
bool analysis_ran_all_cases(const struct analysis *analysis);

/* Whether refail wrote the log at `path` itself: injected faults, or stacks that it took. */
bool log_is_own(const char *path);

/* {"failed", "title", "signature", "outcome", "findings": […]}: one side of a comparison. */
json_t *analysis_to_json(const struct analysis *analysis);
/* Replaces `result` with the few facts that run.json keeps. */
void analysis_summarize(const struct analysis *analysis, struct run_result *result);

/* Refuses settings whose patterns do not compile. Free when there are none. */
int analysis_check_patterns(const struct settings *settings, struct error *err);
