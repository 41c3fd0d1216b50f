#include "base/text.h"
#include "runner/cli/command.h"
#include "runner/cli/run_operand.h"
#include "runner/cli/terminal.h"
#include "runner/view/finding.h"

struct options {
	struct log_options logs;
	bool all;
	bool json;
};

static const struct option_spec option_specs[] = {
	OPTION_INCLUDE(struct options, logs, log_option_specs),
	OPTION(FLAG, struct options, all, 'a', "all", NULL, "show every finding and every frame"),
	OPTION_JSON(struct options),
	{ 0 },
};

static void show(const struct analysis *analysis, bool all)
{
	size_t count = analysis->findings.count;

	if (!count) {
		say(STYLE_BOLD, "no findings");
		say(STYLE_PLAIN, "%s%s\n", analysis->failed ? "; the run failed: " : "",
		    analysis->failed ? analysis->title : "");
	} else {
		say(STYLE_BOLD, "%zu finding%s%s\n\n", count, plural(count),
		    analysis->failed ? "" : ", but no failure");
		(all ? view_findings_in_full : view_findings)(analysis);
	}
	strv_foreach(seed, &analysis->seeds)
		say_field("seed", "%s", seed);
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup_run_operand struct run_operand operand = { 0 };
	int r = run_operand_open(operands->items[0], &options->logs, false, &operand, err);

	if (r < 0)
		return r;
	if (options->json) {
		cleanup_json json_t *json = analysis_to_json(&operand.loaded.analysis);

		terminal_print_json(json);
	} else {
		show(&operand.loaded.analysis, options->all);
	}
	return EXIT_YES;
}

const struct command command_findings = {
	.name = "findings",
	.summary = "extract the failure reports from a log or a record",
	.operands = "[LOG|RUN|-]",
	.description =
		"Reads the reports of sanitizers, kernels, assertions, languages, test frameworks\n"
		"and simulators. Each site stands once, with a count. The log may be coloured,\n"
		"compressed, UTF-16, or prefixed by a CI system.\n"
		"\n"
		"Exits 0 whether or not there are findings, and 2 on an error.",
	.example = "refail findings nightly.log.gz\n"
		   "dmesg | refail findings - --symbols vmlinux",
	.least_operands = 1,
	.most_operands = 1,
	.shorthand = SHORTHAND_LOG,
	.options = option_specs,
	.options_size = sizeof(struct options),
	.run = run,
};
