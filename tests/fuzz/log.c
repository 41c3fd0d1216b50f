/* One log, or two: through every parser, the comparison, and onto the terminal. */
#include "analyze/compare/run/compare.h"
#include "runner/view/comparison.h"
#include "runner/view/finding.h"
#include "tests/fuzz/lib/fuzz.h"

/* A log must be the same failure as itself. */
static void read_one(struct input input)
{
	cleanup_analysis struct analysis analysis = { 0 };
	cleanup_comparison struct comparison comparison = { 0 };
	const struct compared_run run = { .log = fuzz_file("run.log", input),
					  .analysis = &analysis };
	const struct compare_options strictly = { .config = fuzz_no_config(), .strict = true };
	struct error err;

	if (analysis_of_log(run.log, &(struct analysis_options){ .config = fuzz_no_config() },
			    &analysis, &err) < 0)
		return;
	require_json(analysis_to_json(&analysis));
	view_findings(&analysis);
	view_findings_in_full(&analysis);
	require_printable_output();

	REQUIRE(compare_runs(&run, &run, &strictly, &comparison, &err) == 0);
	REQUIRE(comparison.same);
}

static bool are_same(const struct compared_run *a, const struct compared_run *b, bool show)
{
	const struct compare_options options = { .config = fuzz_no_config(), .want_diff = show };
	cleanup_comparison struct comparison comparison = { 0 };
	struct error err;

	REQUIRE(compare_runs(a, b, &options, &comparison, &err) == 0);
	if (show) {
		json_t *json = json_object();

		comparison_add_to_json(&comparison, json);
		require_json(json);
		view_comparison("a", a->analysis, "b", b->analysis, &comparison);
		require_printable_output();
	}
	return comparison.same;
}

/* The answer must not depend on which comes first. */
static void compare_two(struct input input)
{
	const struct analysis_options options = { .config = fuzz_no_config() };
	cleanup_analysis struct analysis first = { 0 };
	cleanup_analysis struct analysis second = { 0 };
	struct compared_run a = { .log = fuzz_file("a.log", input_cut(&input)),
				  .analysis = &first };
	struct compared_run b = { .log = fuzz_file("b.log", input), .analysis = &second };
	struct error err;

	if (analysis_of_log(a.log, &options, &first, &err) == 0 &&
	    analysis_of_log(b.log, &options, &second, &err) == 0)
		REQUIRE(are_same(&a, &b, true) == are_same(&b, &a, false));
}

void fuzz_one(struct input input)
{
	struct input rest = input;

	if (input_cut(&rest).length == input.length)
		read_one(input);
	else
		compare_two(input);
}
