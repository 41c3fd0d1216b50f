/* The searches behind `why` and `minimize`, against simulated tests with seeded chance. */
#include <math.h>

#include "replay/experiments/search/contrast.h"
#include "replay/experiments/search/isolate.h"
#include "replay/experiments/search/reduce.h"
#include "replay/experiments/search/screen.h"
#include "replay/experiments/search/threshold.h"
#include "tests/unit/check.h"

#define DIFFERENCES 200
#define LINES 10000
#define BREAKS (-1.0)

struct simulation {
	struct oracle oracle;
	/* The chance of the failure, or BREAKS for another failure. */
	double (*chance)(const struct simulation *self, const void *question);
	size_t a, b, c; /* what matters */
	double high, low;
	unsigned short random[3];
	size_t trials;
	size_t budget; /* of trials; 0 for none */
	size_t *lines;
	size_t line_count;
};

static int simulate(struct oracle *self, const void *const *questions, size_t count,
		    enum answer *answers, struct error *err)
{
	struct simulation *test = (struct simulation *)self;

	if (test->budget && test->trials + count > test->budget)
		return error_say(err, ECANCELED, "out of time");
	test->trials += count;
	for (size_t i = 0; i < count; i++) {
		double chance = test->chance(test, questions[i]);

		answers[i] = erand48(test->random) < chance ? ANSWER_HIT : ANSWER_PASS;
		if (chance < 0)
			answers[i] = ANSWER_OTHER;
	}
	return 0;
}

static struct simulation simulation(double (*chance)(const struct simulation *, const void *),
				    size_t seed)
{
	uint64_t mixed = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15);

	return (struct simulation){
		.oracle = { .ask = simulate, .width = 1 },
		.chance = chance,
		.a = seed * 37 % DIFFERENCES,
		.b = (seed * 37 + 71) % DIFFERENCES,
		.c = (seed * 37 + 150) % DIFFERENCES,
		.high = 1,
		.random = { mixed >> 16, mixed >> 32, mixed >> 48 },
	};
}

static double needs_a(const struct simulation *test, const void *question)
{
	return ((const bool *)question)[test->a] ? test->high : test->low;
}

static double needs_both(const struct simulation *test, const void *question)
{
	return ((const bool *)question)[test->b] ? needs_a(test, question) : test->low;
}

static double needs_either(const struct simulation *test, const void *question)
{
	return ((const bool *)question)[test->b] ? test->high : needs_a(test, question);
}

static double breaks_without_b(const struct simulation *test, const void *question)
{
	return ((const bool *)question)[test->b] ? needs_a(test, question) : BREAKS;
}

static double breaks_if_b_and_c_part(const struct simulation *test, const void *question)
{
	const bool *set = question;

	return set[test->b] == set[test->c] ? needs_a(test, question) : BREAKS;
}

static double needs_inseparable_pair(const struct simulation *test, const void *question)
{
	const bool *set = question;

	return set[test->a] == set[test->b] ? needs_a(test, question) : BREAKS;
}

/* With the baseline that `why` takes: until a hit, and three trials at least. */
static int run_isolate(struct simulation *test, struct isolation *found)
{
	struct tally baseline = { 0 };
	bool all[DIFFERENCES];

	memset(all, true, sizeof(all));
	CHECK(oracle_seek_hit(&test->oracle, all, 100, &baseline, NULL) == 0);
	CHECK(oracle_top_up(&test->oracle, all, 3, &baseline, NULL) == 0);
	return isolate(&test->oracle, DIFFERENCES, &baseline, found, NULL);
}

/* Whether the causes are exactly `first` and `second`, which may be the same, in so many sets. */
static bool finds(struct simulation *test, size_t first, size_t second, size_t explanations)
{
	cleanup_isolation struct isolation found = { 0 };
	size_t causes = 0;
	bool right = run_isolate(test, &found) == 0 && found.count == explanations;

	vec_foreach(explanation, &found) {
		vec_foreach(member, explanation) {
			if (member->prerequisite)
				continue;
			right &= member->difference == first || member->difference == second;
			causes++;
		}
	}
	return right && causes == (explanations == 0 ? 0U : first == second ? 1U : 2U);
}

TEST(one_cause_anywhere_among_200_takes_at_most_25_trials)
{
	for (size_t seed = 0; seed < DIFFERENCES; seed++) {
		struct simulation test = simulation(needs_a, seed);

		CHECK(finds(&test, test.a, test.a, 1));
		CHECK(test.trials <= 25);
	}
}

TEST(causes_that_act_together_are_found_together_at_any_width)
{
	for (size_t seed = 0; seed < DIFFERENCES; seed++) {
		struct simulation test = simulation(needs_both, seed);

		test.oracle.width = 1 + seed % 7;
		CHECK(finds(&test, test.a, test.b, 1));
	}
}

TEST(causes_that_act_alone_are_separate_explanations)
{
	for (size_t seed = 0; seed < 20; seed++) {
		struct simulation test = simulation(needs_either, seed);

		CHECK(finds(&test, test.a, test.b, 2));
	}
}

TEST(another_failure_is_neither_a_hit_nor_a_pass)
{
	for (size_t seed = 0; seed < 20; seed++) {
		struct simulation prerequisite = simulation(breaks_without_b, seed);
		struct simulation bystanders = simulation(breaks_if_b_and_c_part, seed);
		struct simulation pair = simulation(needs_inseparable_pair, seed);

		CHECK(finds(&prerequisite, prerequisite.a, prerequisite.a, 1));
		CHECK(finds(&bystanders, bystanders.a, bystanders.a, 1));
		CHECK(finds(&pair, pair.a, pair.b, 1));
	}
}

/* How many of 200 seeded searches name exactly the right causes. */
static size_t right_answers(bool two_causes, double high, double low)
{
	size_t right = 0;
	size_t trials = 0;

	for (size_t seed = 0; seed < 200; seed++) {
		struct simulation test = simulation(two_causes ? needs_both : needs_a, seed);

		test.high = high;
		test.low = low;
		right += finds(&test, test.a, two_causes ? test.b : test.a, high > low);
		trials += test.trials;
	}
	printf("# %d cause(s), rate %.2f with and %.2f without: %zu of 200 right, %zu trials each\n",
	       two_causes + 1, high, low, right, trials / 200);
	return right;
}

TEST(causes_that_act_only_some_of_the_time_are_found)
{
	CHECK(right_answers(false, 0.5, 0) >= 198);
	CHECK(right_answers(true, 0.5, 0) >= 198);
	CHECK(right_answers(false, 0.9, 0) >= 198);
	CHECK(right_answers(false, 0.2, 0) >= 190);
}

TEST(a_cause_that_only_raises_the_rate_is_found)
{
	CHECK(right_answers(false, 0.8, 0.2) >= 190);
}

TEST(no_difference_is_blamed_for_a_coin_or_for_a_test_that_always_fails)
{
	CHECK(right_answers(false, 0.5, 0.5) == 200);
	CHECK(right_answers(false, 1, 1) == 200);
}

TEST(a_search_that_runs_out_of_time_leaves_suspects)
{
	cleanup_isolation struct isolation found = { 0 };
	struct simulation test = simulation(needs_a, 1);

	test.budget = 8;
	CHECK(run_isolate(&test, &found) == -ECANCELED);
	CHECK(found.count == 0 && found.suspects[test.a] && !found.suspects[DIFFERENCES / 2]);
}

static double fails_below_a(const struct simulation *test, const void *question)
{
	return *(const uint64_t *)question < test->a ? test->high : 0;
}

static double fails_from_a(const struct simulation *test, const void *question)
{
	return *(const uint64_t *)question >= test->a ? test->high : 0;
}

static double fails_for_some_seeds(const struct simulation *test, const void *question)
{
	return *(const uint64_t *)question * 2654435761U % 1009 < test->a;
}

TEST(a_threshold_is_exact_in_either_direction)
{
	const struct rates steady = { 0 };

	for (size_t edge = 1; edge < 300; edge++) {
		struct simulation limit = simulation(fails_below_a, 0);
		struct simulation size = simulation(fails_from_a, 0);
		struct threshold up = { .fails = 0, .passes = THRESHOLD_UNLIMITED };
		struct threshold down = { .fails = 299, .passes = 0 };

		limit.a = size.a = edge;
		size.oracle.width = 1 + edge % 4;
		CHECK(threshold_find(&limit.oracle, &steady, 1, &up, NULL) == 1);
		CHECK(up.fails == edge - 1 && up.passes == edge);
		CHECK(threshold_find(&size.oracle, &steady, 1, &down, NULL) == 1);
		CHECK(down.fails == edge && down.passes == edge - 1);
	}
}

TEST(a_threshold_is_found_in_steps_and_through_noise)
{
	const struct rates flaky = { { .hits = 10, .passes = 10 }, { .passes = 20 }, true };
	struct simulation test = simulation(fails_below_a, 0);
	struct threshold found = { .fails = 1000, .passes = 8 * MIB };

	test.a = 3000000;
	test.high = 0.5;
	CHECK(threshold_find(&test.oracle, &flaky, 4096, &found, NULL) == 1);
	CHECK(found.fails == 732 * 4096 && found.passes == 733 * 4096);
}

TEST(scattered_failures_have_no_threshold)
{
	const struct rates steady = { 0 };
	struct simulation test = simulation(fails_for_some_seeds, 0);
	struct threshold found = { .fails = 1009 * 90, .passes = 1 };

	test.a = 300;
	CHECK(threshold_find(&test.oracle, &steady, 1, &found, NULL) == 0);
}

TEST(the_p_value_is_fishers)
{
	/* The lady tasting tea: three cups of four is 17 in 70, and all four 1 in 70. */
	const struct tally three = { 3, 1, 0 }, one = { 1, 3, 0 };
	const struct tally four = { 4, 0, 0 }, none = { 0, 4, 0 };

	CHECK(fabs(contrast_p_value(&three, &one, ANSWER_HIT) - 17.0 / 70) < 1e-9);
	CHECK(fabs(contrast_p_value(&none, &four, ANSWER_PASS) - 1.0 / 70) < 1e-9);
}

static double rate_in_question(const struct simulation *test, const void *question)
{
	(void)test;
	return *(const double *)question;
}

/* Of 200 screenings of eight variants, how many give the first `effect` and the others none. */
static size_t right_screenings(double usual, double first, enum effect effect)
{
	size_t right = 0;

	for (size_t seed = 0; seed < 200; seed++) {
		struct simulation test = simulation(rate_in_question, seed);
		struct variant unchanged = { .question = &usual };
		struct variant variants[8];
		bool good = true;

		array_foreach(variant, variants)
			*variant = (struct variant){ .question = &usual };
		variants[0].question = &first;
		CHECK(screen_variants(&test.oracle, &unchanged, variants, 8, NULL) == 0);
		array_foreach(variant, variants)
			good &= variant->effect == (variant == variants ? effect : EFFECT_NONE);
		right += good;
	}
	printf("# rate %.2f, one variant %.2f: %zu of 200 right\n", usual, first, right);
	return right;
}

TEST(screening_names_a_variant_that_always_or_never_fails)
{
	CHECK(right_screenings(0.5, 1, EFFECT_RAISES) >= 199);
	CHECK(right_screenings(0.5, 0, EFFECT_LOWERS) >= 199);
	CHECK(right_screenings(0.125, 0, EFFECT_LOWERS) >= 190);
	CHECK(right_screenings(0.1, 0.7, EFFECT_RAISES) >= 190);
}

TEST(screening_names_nothing_for_a_coin_or_for_a_variant_that_breaks_the_test)
{
	CHECK(right_screenings(0.5, 0.5, EFFECT_NONE) == 200);
	CHECK(right_screenings(0.5, BREAKS, EFFECT_NONE) == 200);
}

/* Fails while lines a and b are there. Lines c and c + 1 can only go together. */
static double needs_two_lines(const struct simulation *test, const void *question)
{
	const struct cut *cut = question;
	size_t needed = 0;
	size_t paired = 0;

	for (size_t i = 0; i < test->line_count; i++) {
		if (i >= cut->start && i < cut->start + cut->length)
			continue;
		needed += test->lines[i] == test->a || test->lines[i] == test->b;
		paired += test->lines[i] == test->c || test->lines[i] == test->c + 1;
	}
	return paired == 1 ? BREAKS : needed == 2 ? test->high : 0;
}

static void cut_lines(void *context, struct cut cut)
{
	struct simulation *test = context;

	test->line_count -= cut.length;
	memmove(test->lines + cut.start, test->lines + cut.start + cut.length,
		(test->line_count - cut.start) * sizeof(*test->lines));
}

TEST(ten_thousand_lines_are_reduced_to_the_two_that_matter)
{
	cleanup_free size_t *lines = xcalloc(LINES, sizeof(*lines));

	for (size_t seed = 0; seed < 20; seed++) {
		struct simulation test = simulation(needs_two_lines, seed);
		struct tally baseline = { .hits = 5, .passes = seed % 2 * 5 };
		struct reduction reduction = { &test.oracle, LINES, reduce_repeats_for(&baseline),
					       cut_lines, &test };

		for (size_t i = 0; i < LINES; i++)
			lines[i] = i;
		test.lines = lines;
		test.line_count = LINES;
		test.b = LINES - 1 - seed * 99;
		test.c = LINES / 2 - 1;
		test.high = tally_rate(&baseline);
		test.oracle.width = 1 + seed % 3;
		CHECK(reduce(&reduction, NULL) == 0);
		CHECK(test.line_count == 2 && lines[0] == test.a && lines[1] == test.b);
		CHECK(seed % 6 != 0 || test.trials < 100);
	}
}
