#include "replay/cases/only.h"
#include "runner/cli/command.h"
#include "runner/cli/experiment_options.h"
#include "runner/cli/pool_options.h"
#include "runner/cli/terminal.h"
#include "runner/view/minimum.h"

struct options {
	struct minimize_request request;
	struct experiment_options experiment;
	const char *only;
	bool json;
};

static const struct option_spec option_specs[] = {
	OPTION(LIST, struct options, request.files, 0, "file", "PATH",
	       "also shorten this input file; - is standard input"),
	OPTION(STRING, struct options, only, 0, "only", "TEST",
	       "keep this test case failing (default: the first)"),
	OPTION(FLAG, struct options, request.whole_lines, 0, "whole-lines", NULL,
	       "cut lines from a file, but nothing within a line"),
	OPTION(STRING, struct options, experiment.out, 'o', "output", "OUT",
	       "the new record (default: RUN/replays/N)"),
	OPTION_INCLUDE(struct options, experiment, experiment_option_specs),
	OPTION_JSON(struct options),
	{ 0 },
};

/* A suite is cut down to one failure. */
static int choose_case(struct loaded_record *loaded, const char *only, struct error *err)
{
	const struct finding *first = analysis_naming_finding(&loaded->analysis);
	const char *test = only
				   ?: first ? first->test
					    : analysis_unfinished_case(&loaded->analysis);

	return test ? case_follow(loaded, test, err) : 0;
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup_loaded_record struct loaded_record loaded = { 0 };
	cleanup_pool struct replay_pool pool = { 0 };
	cleanup_experiment struct experiment experiment = { .pool = &pool,
							    .loaded = &loaded,
							    .options = &options->experiment };
	cleanup_minimum struct minimum minimum = { 0 };
	int r = loaded_record_open(operands->items[0], &loaded, err);

	if (r == 0)
		r = choose_case(&loaded, options->only, err);
	if (r == 0)
		r = pool_open_with_progress(&options->experiment.pool, loaded.record.dir, &pool,
					    err);
	if (r == 0)
		r = minimize(&experiment, &options->request, &minimum, err);
	if (r < 0)
		return r;
	if (options->json) {
		cleanup_json json_t *json = minimum_to_json(&experiment, &minimum);

		terminal_print_json(json);
	} else {
		view_minimum(&experiment, &minimum);
	}
	return minimum.dir ? EXIT_YES : experiment_exit_code(&experiment);
}

const struct command command_minimize = {
	.name = "minimize",
	.summary = "cut test cases, arguments and input down to what fails",
	.operands = "[RUN]",
	.description =
		"Writes a new record with the fewest test cases, arguments, variables and, with\n"
		"--file, lines and bytes that still fail in the same way. Ctrl-C or a spent\n"
		"time budget leaves the smallest record so far. The command is run with parts\n"
		"missing: use --hold for an argument or a variable that keeps it harmless.\n"
		"Exit 0 a record was written, 1 RUN does not reproduce, 3 inconclusive.",
	.example = "refail minimize run --file big.sql -o small\n"
		   "refail minimize run --hold=--dry-run -j 8 --time-budget 10m",
	.least_operands = 1,
	.most_operands = 1,
	.shorthand = SHORTHAND_FAILURE,
	.options = option_specs,
	.options_size = sizeof(struct options),
	.run = run,
};
