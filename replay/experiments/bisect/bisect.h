/* Finds the commit that brought a record's failure: builds commits, and replays against each. */
#pragma once

#include "analyze/reports/bisect/search.h"
#include "replay/experiments/bisect/checkout.h"
#include "replay/experiments/bisect/commits.h"
#include "replay/experiments/bisect/held.h"
#include "replay/trials/pool.h"

struct bisect_request {
	const char *repository;
	const char *good;
	const char *bad;
	const char *build;
	double build_timeout;
	bool incremental;
	/* OLD=DIR: the checkout's folder DIR stands in for the recorded folder OLD. */
	const struct strv *maps;
	const struct held *held; /* or NULL */
	bool other_is_good;	 /* a replay that fails only in another way counts as a pass */
	const struct changes *changes; /* for every replay, beside the bisection's own */

	double confidence; /* these three as in struct search */
	double rate;
	size_t tries;

	bool restart; /* forget an earlier bisection of the record */
	/* Told when a commit is done with, as one of the result's "steps"; may be NULL. */
	void (*on_step)(const json_t *step);
};

#define REASON_OTHER_FAILURE "fails in another way: "
#define REASON_INCONCLUSIVE "inconclusive: "

/* A commit that was tried. Its tally is in the search. */
struct step {
	size_t node;
	json_t *commit; /* see commit_describe */
	char *reason;	/* why it did not build, or how a replay last went astray; or NULL */
	json_t *search; /* for a pinned record, that of the latest replay; or NULL */
};

struct bisection {
	const struct loaded_record *loaded;
	const struct bisect_request *request;
	struct commits commits;
	struct search search;
	struct {
		VEC_OF(struct step); /* in the order of their first try */
	} steps;
	char *path;	    /* where the result is stored */
	char *build_output; /* the end of it, if the last build failed */
	size_t builds;	    /* like `replays`, counted over all sittings */
	size_t replays;
	size_t resumed; /* steps that were taken over from an earlier sitting */
};

#define cleanup_bisection cleanup(bisection_release)

/* Reads the range, and takes up an earlier bisection of the record where it stopped. */
int bisection_open(const struct loaded_record *loaded, const struct bisect_request *request,
		   struct bisection *ret, struct error *err);
/* Searches until there is an answer or the pool is over, and stores its state as it goes. */
int bisection_run(struct bisection *bisection, struct replay_pool *pool, struct error *err);
void bisection_release(struct bisection *bisection);

/* The step of a node, which is added if it was not tried before. */
struct step *bisection_step(struct bisection *bisection, size_t node);
