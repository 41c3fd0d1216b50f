/*
 * Bayesian search for the commit that brought a failure.
 *
 * The model: one commit is the culprit, and each is equally likely at first. A commit that
 * contains the culprit shows the failure at some rate, the same for all of them; no other commit
 * ever shows it. So one failure settles that a commit is bad, while passes only make it unlikely.
 * The rate is learned along the way: it starts as "always" or "any rate", at even odds.
 *
 * The search holds no state but the tallies, so it resumes from those alone.
 */
#pragma once

#include "analyze/reports/bisect/graph.h"

/* What the replays of one commit showed. */
struct tally {
	size_t reproduced;
	size_t passed;
	size_t other; /* failed in another way, or was inconclusive: evidence of nothing */
	bool skipped; /* cannot be tested */
};

struct search {
	const struct graph *graph;
	struct tally *tallies; /* one for each node; the caller fills them in */
	double confidence;     /* at which to stop; below 1 */
	double rate;	       /* of the failure, if the user knows it; otherwise 0 */
	size_t tries;	       /* replays in which the bad end must fail once */
};

enum search_status {
	SEARCH_UNFINISHED,
	SEARCH_FOUND,
	SEARCH_RANGE, /* skipped commits hide which of several it is */
	SEARCH_BAD_PASSES,
	SEARCH_BAD_UNTESTABLE,
	SEARCH_GOOD_FAILS,
	SEARCH_GOOD_UNTESTABLE,
};

struct search_state {
	enum search_status status;
	size_t next; /* the node to test, while the search is unfinished */
	/* The culprit, the range, or so far the fewest nodes that reach the confidence; in order.
	 */
	struct {
		VEC_OF(size_t);
	} suspects;
	double confidence; /* that the culprit is among the suspects */
};

#define cleanup_search_state cleanup(search_state_release)

struct search_state search_assess(const struct search *search);
void search_state_release(struct search_state *state);

enum visit {
	VISIT_GO_ON,
	VISIT_DONE,
	VISIT_SKIP, /* it fails in other ways too often to tell */
};

/*
 * Whether to replay the build of `node` again, after `replays` of it in a row. A build costs more
 * than a replay, so a commit is replayed until it is unlikely to be needed a second time.
 */
enum visit search_judge_visit(const struct search *search, size_t node, size_t replays);

/* The replays of the commits that showed the failure, summed. */
struct tally search_bad_tally(const struct search *search);
