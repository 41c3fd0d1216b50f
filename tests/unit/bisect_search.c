/* The search, against simulated histories. The generator is seeded, so every run is the same. */
#include <math.h>

#include "analyze/reports/bisect/search.h"
#include "tests/unit/check.h"

#define MOST_NODES 1100

struct world {
	struct graph graph;
	size_t culprit;
	double rate;
	double stated_rate;
	bool unbuildable[MOST_NODES];
	double other_crash[MOST_NODES]; /* the rate of an unrelated failure */
	size_t builds;
	size_t replays;
};

static double draw(void)
{
	static unsigned short seed[3] = { 1, 2, 3 };

	return erand48(seed);
}

static void world_release(struct world *world)
{
	graph_release(&world->graph);
}

#define cleanup_world cleanup(world_release)

/* With `merges`, each ten commits hold a side branch of four. */
static struct world make_world(size_t commits, bool merges, size_t culprit, double rate)
{
	struct world world = { .culprit = culprit, .rate = rate };

	graph_add_node(&world.graph);
	for (size_t node = 1; node <= commits; node++) {
		graph_add_node(&world.graph);
		graph_add_parent(&world.graph, node,
				 merges && node % 10 == 6 ? node - 5 : node - 1);
		if (merges && node % 10 == 0)
			graph_add_parent(&world.graph, node, node - 5);
	}
	return world;
}

static void visit(struct world *world, struct search *search, size_t node)
{
	cleanup_free bool *contained = graph_contents(&world->graph, node);
	struct tally *tally = &search->tallies[node];
	enum visit verdict = world->unbuildable[node] ? VISIT_SKIP : VISIT_GO_ON;

	for (size_t replays = 1; verdict == VISIT_GO_ON; replays++) {
		if (draw() < world->other_crash[node])
			tally->other++;
		else if (contained[world->culprit] && draw() < world->rate)
			tally->reproduced++;
		else
			tally->passed++;
		world->replays++;
		verdict = search_judge_visit(search, node, replays);
	}
	tally->skipped = verdict == VISIT_SKIP;
}

static struct search_state bisect(struct world *world)
{
	cleanup_free struct tally *tallies = xcalloc(world->graph.count, sizeof(*tallies));
	struct search search = { &world->graph, tallies, 0.95, world->stated_rate, 100 };
	size_t built = SIZE_MAX;

	for (;;) {
		struct search_state state = search_assess(&search);

		if (state.status != SEARCH_UNFINISHED)
			return state;
		world->builds += state.next != built;
		visit(world, &search, built = state.next);
		search_state_release(&state);
	}
}

static bool finds_culprit(struct world *world)
{
	cleanup_search_state struct search_state state = bisect(world);

	return state.status == SEARCH_FOUND && state.suspects.items[0] == world->culprit &&
	       state.confidence >= 0.95;
}

static enum search_status status_of(struct world *world)
{
	cleanup_search_state struct search_state state = bisect(world);

	return state.status;
}

TEST(a_steady_failure_takes_at_most_log2_n_plus_3_builds_wherever_it_is)
{
	static const size_t sizes[] = { 1, 2, 3, 5, 16, 17, 33, 200, 1025 };

	array_foreach(size, sizes) {
		for (size_t culprit = 1; culprit <= *size; culprit += 1 + *size / 201 * 12) {
			cleanup_world struct world world = make_world(*size, false, culprit, 1);

			CHECK(finds_culprit(&world));
			CHECK((double)world.builds <= log2((double)*size) + 3);
		}
	}
}

TEST(a_stated_rate_of_one_takes_one_replay_for_each_build)
{
	cleanup_world struct world world = make_world(200, false, 77, 1);

	world.stated_rate = 1;
	CHECK(finds_culprit(&world));
	CHECK(world.replays == world.builds);
}

TEST(every_commit_of_a_history_with_merges_can_be_found)
{
	for (size_t culprit = 1; culprit <= 60; culprit++) {
		cleanup_world struct world world = make_world(60, true, culprit, 1);

		CHECK(finds_culprit(&world));
	}
}

TEST(flaky_failures_are_found_at_least_as_often_as_the_confidence_says)
{
	static const double rates[] = { 0.1, 0.3, 0.6, 0.9 };

	array_foreach(rate, rates) {
		size_t right = 0;
		size_t builds = 0;
		size_t replays = 0;

		for (size_t culprit = 1; culprit <= 200; culprit++) {
			cleanup_world struct world world = make_world(200, true, culprit, *rate);

			right += finds_culprit(&world);
			builds += world.builds;
			replays += world.replays;
		}
		printf("# rate %.1f: right in %zu of 200, with %zu builds and %zu replays each\n",
		       *rate, right, builds / 200, replays / 200);
		CHECK(right >= 195);
	}
}

TEST(broken_commits_elsewhere_do_not_hide_the_culprit)
{
	cleanup_world struct world world = make_world(200, false, 130, 1);

	for (size_t node = 90; node < 110; node++)
		world.unbuildable[node] = true;
	for (size_t node = 140; node < 160; node++)
		world.other_crash[node] = 1;
	CHECK(finds_culprit(&world));
	CHECK(world.builds < 20);
}

TEST(an_unrelated_crash_in_half_of_all_runs_only_costs_replays)
{
	cleanup_world struct world world = make_world(100, true, 42, 0.3);

	for (size_t node = 0; node <= 100; node++)
		world.other_crash[node] = 0.5;
	CHECK(finds_culprit(&world));
}

TEST(a_culprit_among_broken_commits_gives_exactly_their_range)
{
	cleanup_world struct world world = make_world(100, false, 41, 0.5);

	world.unbuildable[40] = world.unbuildable[41] = true;
	world.other_crash[42] = 1;
	cleanup_search_state struct search_state state = bisect(&world);

	CHECK(state.status == SEARCH_RANGE);
	CHECK(state.suspects.count == 4 && state.suspects.items[0] == 40 &&
	      state.suspects.items[3] == 43);
}

TEST(wrong_ends_are_told_apart)
{
	cleanup_world struct world never = make_world(20, false, 5, 0);
	cleanup_world struct world older = make_world(20, false, GRAPH_GOOD_END, 0.3);
	cleanup_world struct world bad_masked = make_world(20, false, 5, 1);
	cleanup_world struct world good_broken = make_world(20, false, 5, 1);

	bad_masked.other_crash[20] = 1;
	good_broken.unbuildable[GRAPH_GOOD_END] = true;
	CHECK(status_of(&never) == SEARCH_BAD_PASSES && never.replays == 100);
	CHECK(status_of(&older) == SEARCH_GOOD_FAILS);
	CHECK(status_of(&bad_masked) == SEARCH_BAD_UNTESTABLE);
	CHECK(status_of(&good_broken) == SEARCH_GOOD_UNTESTABLE && good_broken.builds == 2);
}
