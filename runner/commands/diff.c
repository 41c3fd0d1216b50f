#include "capture/aspects/diff.h"
#include "base/text.h"
#include "runner/cli/command.h"
#include "runner/cli/run_operand.h"
#include "runner/cli/terminal.h"
#include "runner/view/comparison.h"

struct options {
	struct log_options logs;
	bool strict;
	bool json;
};

static const struct option_spec option_specs[] = {
	OPTION(FLAG, struct options, strict, 0, "strict", NULL,
	       "the consoles must be equal too, once noise is masked"),
	OPTION_INCLUDE(struct options, logs, log_option_specs),
	OPTION_JSON(struct options),
	{ 0 },
};

struct result {
	struct run_operand a;
	struct run_operand b;
	struct comparison comparison;
	struct differences differences;
};

static void result_release(struct result *result)
{
	differences_release(&result->differences);
	comparison_release(&result->comparison);
	run_operand_release(&result->a);
	run_operand_release(&result->b);
}

static void print_json(const struct result *result)
{
	cleanup_json json_t *json = json_object();

	json_set(json, "same", json_boolean(result->comparison.same));
	comparison_add_to_json(&result->comparison, json);
	json_set(json, "conditions", differences_to_json(&result->differences));
	json_set(json, "a", analysis_to_json(&result->a.loaded.analysis));
	json_set(json, "b", analysis_to_json(&result->b.loaded.analysis));
	terminal_print_json(json);
}

static void show(const struct result *result, const char *name_a, const char *name_b)
{
	const struct comparison *comparison = &result->comparison;

	say(comparison->same ? STYLE_GOOD : STYLE_BAD, "%s",
	    comparison->same ? "same" : "different");
	say(STYLE_PLAIN, ": %s\n", comparison->reason);
	view_failures(name_a, &result->a.loaded.analysis, name_b, &result->b.loaded.analysis,
		      comparison);
	view_differences(&result->differences);
	view_console_diff(name_a, name_b, &comparison->diff);
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	const char *path_a = operands->items[0], *path_b = operands->items[1];
	struct compare_options how = { .config = options->logs.config,
				       .strict = options->strict,
				       .want_diff = true };
	cleanup(result_release) struct result result = { 0 };
	struct compared_run a, b;
	int r;

	if (str_equal(path_a, "-") && str_equal(path_b, "-"))
		return error_say(err, EINVAL, "only one of the two can be standard input");
	if ((r = run_operand_open(path_a, &options->logs, true, &result.a, err)) < 0 ||
	    (r = run_operand_open(path_b, &options->logs, true, &result.b, err)) < 0)
		return r;
	a = run_operand_as_run(&result.a);
	b = run_operand_as_run(&result.b);
	if ((r = compare_runs(&a, &b, &how, &result.comparison, err)) < 0)
		return r;
	if (a.record && b.record)
		record_diff_of_needs(a.record, b.record, &result.differences);
	if (options->json)
		print_json(&result);
	else
		show(&result, path_a, path_b);
	return result.comparison.same ? EXIT_YES : EXIT_NO;
}

const struct command command_diff = {
	.name = "diff",
	.summary = "tell whether two logs or records show the same failure",
	.operands = "A B",
	.description =
		"Compares the findings, and where there are none the consoles, without regard to\n"
		"addresses, pids, times, temporary names or the order of lines. For two records\n"
		"it also lists how their commands and conditions differ.\n"
		"\n"
		"Exits 0 for the same outcome, 1 for another, and 2 on an error.",
	.example = "refail diff monday.log tuesday.log\n"
		   "refail diff --strict refail-runs/fifo refail-runs/fifo/replays/1",
	.least_operands = 2,
	.most_operands = 2,
	.shorthand = SHORTHAND_NAMES,
	.options = option_specs,
	.options_size = sizeof(struct options),
	.run = run,
};
