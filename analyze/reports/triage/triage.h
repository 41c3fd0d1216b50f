/* A regression's failures, grouped by cause. It points into the regression, which must outlive it.
 */
#pragma once

#include "analyze/reports/triage/axis.h"
#include "analyze/reports/triage/measured.h"

/* One failure of one run. */
struct occurrence {
	size_t run; /* of the regression */
	const struct run_failure *failure;
	json_t *history; /* its entry, which the triage owns; or NULL */
};

struct occurrences {
	VEC_OF(struct occurrence);
};

struct cause {
	char id[16]; /* "A" to "Z", then "AA", by size; the infrastructure's follow the tests' */
	const struct run_summary *shortest; /* the record to replay, */
	const struct run_failure *failure;  /* and its failure, which names the cause */
	struct occurrences occurrences;	    /* the one that fails earliest comes first */
	struct indexes runs;		    /* of the regression, in its order */
	struct indexes tests;		    /* values of the axis of tests */
	size_t retried;			    /* runs that passed when they were tried again */
	bool infrastructure;
	const char *diagnosis;	/* or NULL */
	struct spread *spreads; /* one for each axis */
	struct measured measured;
	json_t *history;	    /* the entry that stands for it, or NULL */
	const char *history_status; /* "new", "known", "returned" or "fixed since" */
};

struct triage {
	const struct regression *regression;
	/* The largest first, and all that are the infrastructure's after all that are not. */
	struct {
		VEC_OF(struct cause);
	} causes;
	size_t infrastructure_causes;
	size_t infrastructure_runs;
	struct occurrences occurrences; /* in order of run */
	/* For each run, the cause of its first failure; NULL if it did not fail. */
	const struct cause **cause_of_run;

	struct axis tests;
	struct {
		VEC_OF(struct axis);
	} axes;
	bool axes_requested; /* by the user; else they are the labels that have a few values */

	json_t *history; /* NULL unless triage_add_history was called */
};

#define cleanup_triage cleanup(triage_release)

/* Refuses a label in `by` that no run has. */
int triage_build(const struct regression *regression, const struct strv *by, struct triage *ret,
		 struct error *err);
/* Sorts the occurrences into causes again, after their history has changed. */
void triage_regroup(struct triage *triage);
void triage_release(struct triage *triage);

static inline const struct run_summary *triage_run(const struct triage *triage, size_t index)
{
	return &triage->regression->runs.items[index];
}

/* The history leaves out the infrastructure's failures, so it cannot call one new. */
static inline bool triage_has_history(const struct triage *triage, const struct cause *cause)
{
	return triage->history && !cause->infrastructure;
}

/* A cause's place among those of the tests, or among those of the infrastructure. From 0. */
static inline size_t triage_rank(const struct triage *triage, const struct cause *cause)
{
	size_t own = triage->causes.count - triage->infrastructure_causes;

	return (size_t)(cause - triage->causes.items) - (cause->infrastructure ? own : 0);
}

/* "300 of 5000 runs failed: 6 causes" */
ALLOCATES char *triage_headline(const struct triage *triage);
/* "4690 passed, 10 skipped": the runs that the headline leaves out. */
ALLOCATES char *triage_remainder(const struct triage *triage);

/* Whether a report should point out that the cause is specific to some values of this axis. */
static inline bool triage_spread_matters(const struct triage *triage, const struct spread *spread)
{
	return triage->axes_requested ? spread->specific : spread->significant;
}

/* Every run that it failed passed when it was tried again. */
static inline bool cause_is_flaky(const struct cause *cause)
{
	return cause->retried == cause->runs.count;
}

/* "refail replay night/alu", with --only where the run has other failures too. */
ALLOCATES char *failure_replay_command(const struct run_summary *run,
				       const struct run_failure *failure);
/* "17 at 120 ns, 4 at 900 ns and 3 more", naming at most `most`; NULL if no run has a seed. */
char *cause_seeds(const struct triage *triage, const struct cause *cause, size_t most);
/* The names of its test cases, without repeats. */
void cause_list_cases(const struct cause *cause, struct strv *names);
/* "alu, fpu and 7 more", naming at most `most`. */
ALLOCATES char *cause_test_names(const struct triage *triage, const struct cause *cause,
				 size_t most);
