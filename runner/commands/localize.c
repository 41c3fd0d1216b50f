#include "analyze/reports/ranking/report.h"
#include "base/file.h"
#include "replay/experiments/coverage/gather.h"
#include "runner/cli/command.h"
#include "runner/cli/pool_options.h"
#include "runner/cli/terminal.h"
#include "runner/view/localization.h"

#define TOP_ON_TERMINAL 10
#define TOP_IN_REPORTS 100

struct options {
	const char *formula;
	bool spectrum_only;
	bool together;
	struct strv excluded;
	long top;
	struct gather_options gather;
	struct strv failing;
	struct strv passing;
	const char *html;
	struct pool_options pool;
	bool json;
};

static const struct option_spec specs[] = {
	OPTION(STRING, struct options, formula, 0, "formula", FORMULA_NAMES,
	       "how coverage is scored (default: ochiai)"),
	OPTION(FLAG, struct options, spectrum_only, 0, "spectrum-only", NULL,
	       "rank by the formula alone, without stacks or commits"),
	OPTION(FLAG, struct options, together, 0, "together", NULL,
	       "take all failures as having one cause"),
	OPTION(LIST, struct options, excluded, 0, "exclude", "GLOB",
	       "leave out source files or folders"),
	OPTION(COUNT, struct options, top, 0, "top", "N",
	       "list N lines (default: 10; 100 in JSON and HTML)"),
	OPTION(FLAG, struct options, gather.current, 0, "current", NULL,
	       "replay with today's files, not the kept ones"),
	OPTION(FLAG, struct options, gather.whole_runs, 0, "whole-runs", NULL,
	       "do not split a program into its test cases"),
	OPTION(STRING, struct options, gather.tracefile, 0, "tracefile", "PATH",
	       "read the lcov tracefile that each run writes at PATH"),
	OPTION(LIST, struct options, failing, 0, "failing", "PATH",
	       "add the lcov tracefiles of failing runs"),
	OPTION(LIST, struct options, passing, 0, "passing", "PATH",
	       "add the lcov tracefiles of passing runs"),
	OPTION(STRING, struct options, html, 0, "html", "FILE",
	       "write a page with the shaded source"),
	OPTION(FLAG, struct options, gather.no_namespace, 0, "no-namespace", NULL,
	       "use plain directories, at other paths"),
	OPTION_INCLUDE(struct options, pool, pool_option_specs),
	OPTION_JSON(struct options),
	{ 0 },
};

static int find_inputs(const struct options *options, const struct strv *operands,
		       struct inputs *inputs, struct error *err)
{
	cleanup_strv struct strv paths = { 0 };
	int r = 0;

	strv_extend(&paths, operands);
	/* Tracefiles can stand in for records. */
	if (paths.count == 0 && options->failing.count == 0)
		r = shorthand_expand(SHORTHAND_ROOT, &paths, err);
	if (r == 0)
		r = inputs_add_records(inputs, &paths, err);
	if (r == 0)
		r = inputs_add_tracefiles(inputs, &options->failing, true, err);
	if (r == 0)
		r = inputs_add_tracefiles(inputs, &options->passing, false, err);
	if (r == 0 && inputs->failed_count == 0 && inputs->failing_tracefiles.count == 0)
		return error_say(err, EINVAL, "none of the runs failed; name a failing record too");
	return r;
}

static int report(const struct options *options, const struct localization *localization,
		  struct error *err)
{
	cleanup_buf struct buf page = { 0 };

	strv_foreach(warning, &localization->warnings)
		terminal_warn("%s", warning);
	if (options->json) {
		cleanup_json json_t *result = localization_to_json(localization);

		terminal_print_json(result);
	} else {
		view_localization(localization, (size_t)options->top ?: TOP_ON_TERMINAL);
	}
	if (!options->html)
		return 0;
	localization_to_html(localization, &page);
	return file_write(options->html, page.data, page.length, err);
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup_inputs struct inputs inputs = { 0 };
	cleanup_pool struct replay_pool pool = { 0 };
	cleanup_localization struct localization localization = {
		.options.formula = formula_find(options->formula ?: "ochiai"),
		.options.excluded = &options->excluded,
		.options.top = (size_t)options->top ?: TOP_IN_REPORTS,
		.options.spectrum_only = options->spectrum_only,
		.options.together = options->together,
	};
	int r = options->html ? file_check_writable(options->html, err) : 0;

	if (r == 0)
		r = find_inputs(options, operands, &inputs, err);
	if (r == 0)
		r = pool_open_with_progress(&options->pool,
					    inputs.count ? inputs.items[0].path : ".", &pool, err);
	if (r == 0)
		r = gather_coverage(&pool, &inputs, &options->gather, &localization, err);
	if (r < 0)
		return r;
	localization_finish(&localization);
	r = report(options, &localization, err);
	return r < 0 ? r : localization.causes.count ? EXIT_YES : EXIT_INCONCLUSIVE;
}

const struct command command_localize = {
	.name = "localize",
	.summary = "rank the source lines most likely at fault",
	.operands = "[RUN|ROOT...]",
	.description =
		"Replays failing and passing records, and ranks the lines that the failures\n"
		"execute and the passes do not, helped by stacks and a bisected commit. Build\n"
		"with --coverage, or with -fprofile-instr-generate -fcoverage-mapping.\n"
		"Exits 0 with a ranking, or 3 if no failure could be reproduced.",
	.example = "refail localize refail-runs --html localize.html\n"
		   "refail localize --failing fail.info --passing passes/",
	.most_operands = ANY_NUMBER,
	.shorthand = SHORTHAND_NAMES,
	.options = specs,
	.options_size = sizeof(struct options),
	.run = run,
};
