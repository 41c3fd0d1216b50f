/* A refail.json, and then a log to read under its rules. */
#include "analyze/compare/run/compare.h"
#include "tests/fuzz/lib/fuzz.h"

void fuzz_one(struct input input)
{
	const char *config = fuzz_file("refail.json", input_cut(&input));
	cleanup_analysis struct analysis analysis = { 0 };
	cleanup_comparison struct comparison comparison = { 0 };
	const struct compared_run run = { .log = fuzz_file("run.log", input),
					  .analysis = &analysis };
	const struct compare_options strictly = { .config = config, .strict = true };
	struct error err;

	if (analysis_of_log(run.log, &(struct analysis_options){ .config = config }, &analysis,
			    &err) < 0)
		return;
	require_json(analysis_to_json(&analysis));
	REQUIRE(compare_runs(&run, &run, &strictly, &comparison, &err) == 0);
	REQUIRE(comparison.same);
}
