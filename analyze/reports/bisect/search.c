#include "analyze/reports/bisect/search.h"

#include <math.h>

/* Failures to see at the bad end. With fewer the rate is so vague that passes prove little. */
#define FAILURES_FOR_RATE 6
/* A commit is cleared at this share of the allowed doubt, so that several doubts still fit. */
#define SHARE_OF_DOUBT 0.1
/* A visit ends after the replays in which a bad commit would fail this many times. */
#define FAILURES_PER_VISIT 16
/* Likewise, for a commit that only fails in other ways. */
#define FAILURES_BEFORE_SKIP 2

struct tally search_bad_tally(const struct search *search)
{
	struct tally sum = { 0 };

	for (size_t node = 0; node < search->graph->count; node++) {
		if (search->tallies[node].reproduced > 0) {
			sum.reproduced += search->tallies[node].reproduced;
			sum.passed += search->tallies[node].passed;
		}
	}
	return sum;
}

static double expected_rate(const struct search *search)
{
	struct tally bad = search_bad_tally(search);

	if (search->rate > 0)
		return search->rate;
	return (double)(bad.reproduced + 1) / (double)(bad.reproduced + bad.passed + 1);
}

/* Of these results on commits that contain the culprit, up to a constant. */
static double log_likelihood(const struct search *search, double failures, double passes)
{
	/* A stated rate of 1 still leaves room for a pass that contradicts it. */
	if (search->rate > 0)
		return passes * log(fmax(1 - search->rate, 1e-12));
	double any_rate = lgamma(failures + 1) + lgamma(passes + 1) - lgamma(failures + passes + 2);

	return passes > 0 ? any_rate : log1p(exp(any_rate));
}

/* For each node, the probability that it is the culprit. */
static double *posterior(const struct search *search)
{
	size_t count = search->graph->count;
	double *chances = xcalloc(count, sizeof(*chances));
	cleanup_free double *passes = xcalloc(count, sizeof(*passes));
	double failures = (double)search_bad_tally(search).reproduced;
	double highest = -INFINITY;
	double sum = 0;

	for (size_t tested = 0; tested < count; tested++) {
		const struct tally *tally = &search->tallies[tested];

		if (tally->skipped || tally->reproduced + tally->passed == 0)
			continue;
		cleanup_free bool *contained = graph_contents(search->graph, tested);

		for (size_t node = 0; node < count; node++) {
			if (contained[node])
				passes[node] += (double)tally->passed;
			else if (tally->reproduced > 0)
				chances[node] = -INFINITY;
		}
	}
	for (size_t node = 0; node < count; node++) {
		chances[node] += log_likelihood(search, failures, passes[node]);
		highest = fmax(highest, chances[node]);
	}
	for (size_t node = 0; node < count; node++)
		sum += chances[node] = exp(chances[node] - highest);
	for (size_t node = 0; node < count; node++)
		chances[node] /= sum;
	return chances;
}

/* Whether all that `node` contains is negligible, even beside one single other commit. */
static bool is_cleared(const struct search *search, size_t node)
{
	cleanup_free double *chances = posterior(search);
	cleanup_free bool *contained = graph_contents(search->graph, node);
	double inside = 0;
	double best_outside = 0;

	for (size_t other = 0; other < search->graph->count; other++) {
		if (contained[other])
			inside += chances[other];
		else
			best_outside = fmax(best_outside, chances[other]);
	}
	return inside <= best_outside * (1 - search->confidence) * SHARE_OF_DOUBT;
}

static double tries_at_bad_end(const struct search *search)
{
	double tries = (double)search->tries;

	return search->rate > 0 ? fmin(tries, FAILURES_FOR_RATE / search->rate) : tries;
}

static bool bad_end_is_checked(const struct search *search)
{
	const struct tally *tally = &search->tallies[graph_bad_end(search->graph)];
	size_t replays = tally->reproduced + tally->passed + tally->other;

	if (tally->reproduced == 0)
		return (double)tally->passed >= tries_at_bad_end(search);
	return search->rate > 0 || tally->reproduced >= FAILURES_FOR_RATE ||
	       replays >= search->tries * FAILURES_FOR_RATE;
}

static bool is_masked(const struct search *search, size_t node)
{
	const struct tally *tally = &search->tallies[node];
	/* At the bad end the rate is not known yet, and giving up there ends the whole search. */
	double patience = node == graph_bad_end(search->graph)
				  ? tries_at_bad_end(search) / 5
				  : FAILURES_BEFORE_SKIP / expected_rate(search);

	return tally->reproduced == 0 && (double)tally->other >= patience &&
	       tally->other > 4 * tally->passed;
}

enum visit search_judge_visit(const struct search *search, size_t node, size_t replays)
{
	if (is_masked(search, node))
		return VISIT_SKIP;
	if (node == graph_bad_end(search->graph))
		return bad_end_is_checked(search) ? VISIT_DONE : VISIT_GO_ON;
	if (search->tallies[node].reproduced > 0 || is_cleared(search, node) ||
	    (double)replays * expected_rate(search) >= FAILURES_PER_VISIT)
		return VISIT_DONE;
	return VISIT_GO_ON;
}

/* Returns false if the ends are as they should be. */
static bool assess_ends(const struct search *search, struct search_state *state)
{
	size_t bad_end = graph_bad_end(search->graph);
	const struct tally *bad = &search->tallies[bad_end];
	const struct tally *good = &search->tallies[GRAPH_GOOD_END];

	if (bad->skipped)
		state->status = SEARCH_BAD_UNTESTABLE;
	else if (!bad_end_is_checked(search))
		state->next = bad_end;
	else if (bad->reproduced == 0)
		state->status = SEARCH_BAD_PASSES;
	else if (good->reproduced > 0)
		state->status = SEARCH_GOOD_FAILS;
	else if (good->skipped)
		state->status = SEARCH_GOOD_UNTESTABLE;
	else if (good->passed == 0)
		state->next = GRAPH_GOOD_END;
	else
		return false;
	return true;
}

/* What is believed of each node. */
struct beliefs {
	double *culprit;
	double *bad; /* that it contains the culprit */
	bool *skipped;
};

static void beliefs_release(struct beliefs *beliefs)
{
	free(beliefs->culprit);
	free(beliefs->bad);
	free(beliefs->skipped);
}

/*
 * Only a commit that may itself be the culprit is tested. One on another branch could hold a
 * cherry-pick of the culprit, and its failure would rule out the original.
 */
static bool is_testable(const struct beliefs *beliefs, size_t node)
{
	return !beliefs->skipped[node] && beliefs->culprit[node] > 0;
}

/*
 * The commits that remain if every testable one is what it more likely is, good or bad. No test
 * can tell these apart, so they are the finest answer there is.
 */
static void find_likeliest(const struct graph *graph, const struct beliefs *beliefs,
			   struct search_state *state)
{
	cleanup_free bool *excluded = xcalloc(graph->count, sizeof(*excluded));
	cleanup_free bool *follows_bad = xcalloc(graph->count, sizeof(*follows_bad));

	for (size_t node = 0; node < graph->count; node++)
		excluded[node] = is_testable(beliefs, node) && beliefs->bad[node] <= 0.5;
	graph_mark_ancestors(graph, excluded);
	for (size_t node = 0; node < graph->count; node++) {
		vec_foreach(parent, &graph->items[node])
			follows_bad[node] |= follows_bad[*parent];
		if (follows_bad[node] || !is_testable(beliefs, node) || beliefs->bad[node] <= 0.5)
			continue;
		cleanup_free bool *contained = graph_contents(graph, node);

		follows_bad[node] = true;
		for (size_t other = 0; other < graph->count; other++)
			excluded[other] |= !contained[other];
	}
	for (size_t node = 0; node < graph->count; node++) {
		if (!excluded[node] && beliefs->culprit[node] > 0) {
			vec_push(&state->suspects, node);
			state->confidence += beliefs->culprit[node];
		}
	}
}

static int by_falling_value(const void *a, const void *b)
{
	return (*(const double *)a < *(const double *)b) -
	       (*(const double *)a > *(const double *)b);
}

/* The likeliest commits that together reach the confidence, with all that tie with them. */
static void find_credible(const struct search *search, const double *chances,
			  struct search_state *state)
{
	size_t count = search->graph->count;
	cleanup_free double *sorted = xcalloc(count, sizeof(*sorted));
	double least = 0;
	double sum = 0;

	memcpy(sorted, chances, count * sizeof(*sorted));
	qsort(sorted, count, sizeof(*sorted), by_falling_value);
	for (size_t i = 0; i < count && sum < search->confidence; i++)
		sum += least = sorted[i];
	state->suspects.count = 0;
	state->confidence = 0;
	for (size_t node = GRAPH_GOOD_END + 1; node < count; node++) {
		if (chances[node] >= least) {
			vec_push(&state->suspects, node);
			state->confidence += chances[node];
		}
	}
}

static double entropy(double chance)
{
	return chance > 0 && chance < 1 ? -chance * log(chance) - (1 - chance) * log1p(-chance) : 0;
}

/* The commit whose result is least certain. Broken commits come in runs, so it shuns them. */
static size_t choose_next(const struct graph *graph, const struct beliefs *beliefs)
{
	cleanup_free double *distances = graph_distances(graph, beliefs->skipped);
	size_t best = GRAPH_GOOD_END;
	double best_gain = 0;

	for (size_t node = 0; node < graph->count; node++) {
		double gain = entropy(beliefs->bad[node]) * (1 - 1 / (distances[node] + 1));

		if (is_testable(beliefs, node) && gain > best_gain) {
			best = node;
			best_gain = gain;
		}
	}
	return best;
}

struct search_state search_assess(const struct search *search)
{
	const struct graph *graph = search->graph;
	cleanup(beliefs_release) struct beliefs beliefs = { .culprit = posterior(search) };
	struct search_state state = { 0 };

	if (assess_ends(search, &state)) {
		if (state.status == SEARCH_UNFINISHED)
			find_credible(search, beliefs.culprit, &state);
		return state;
	}
	beliefs.bad = graph_contained_weights(graph, beliefs.culprit);
	beliefs.skipped = xcalloc(graph->count, sizeof(*beliefs.skipped));
	for (size_t node = 0; node < graph->count; node++)
		beliefs.skipped[node] = search->tallies[node].skipped;

	find_likeliest(graph, &beliefs, &state);
	if (state.suspects.count > 0 && state.confidence >= search->confidence) {
		/* Only a failure there may blame the good end, so that is tested again. */
		if (state.suspects.items[0] != GRAPH_GOOD_END)
			state.status = state.suspects.count == 1 ? SEARCH_FOUND : SEARCH_RANGE;
		return state;
	}
	state.next = choose_next(graph, &beliefs);
	find_credible(search, beliefs.culprit, &state);
	return state;
}

void search_state_release(struct search_state *state)
{
	vec_release(&state->suspects);
}
