#include "runner/view/triage.h"

#include "analyze/reports/triage/formats/reports.h"
#include "analyze/reports/triage/gate.h"
#include "base/dir.h"
#include "base/file.h"
#include "runner/cli/command.h"
#include "runner/cli/regression_options.h"
#include "runner/cli/terminal.h"

struct options {
	struct strv by;
	const char *html;
	const char *junit;
	const char *sarif;
	const char *markdown;
	const char *db;
	struct judging_options judging;
	bool all;
	bool check;
	bool check_new;
	bool json;
};

static const struct option_spec option_specs[] = {
	OPTION(LIST, struct options, by, 0, "by", "LABEL",
	       "count each cause by a label's values, or by host"),
	OPTION(STRING, struct options, html, 0, "html", "FILE", "write a self-contained page"),
	OPTION(STRING, struct options, junit, 0, "junit", "FILE", "write JUnit XML"),
	OPTION(STRING, struct options, sarif, 0, "sarif", "FILE", "write SARIF 2.1.0"),
	OPTION(STRING, struct options, markdown, 0, "markdown", "FILE",
	       "write a summary for a CI job's page"),
	OPTION(STRING, struct options, db, 0, "db", "FILE",
	       "the history that tells which causes are new"),
	OPTION_INCLUDE(struct options, judging, judging_option_specs),
	OPTION(FLAG, struct options, all, 0, "all", NULL, "show every cause in full"),
	OPTION(FLAG, struct options, check, 0, "check", NULL,
	       "exit 1 if a run failed or a record is damaged"),
	OPTION(FLAG, struct options, check_new, 0, "check-new", NULL,
	       "exit 1 only for a cause that is new to the history"),
	OPTION_JSON(struct options),
	{ 0 },
};

static int load(const char *root, const struct options *options, struct regression *regression,
		struct error *err)
{
	int r = regression_load_judged(root, &options->judging, regression, err);

	if (r < 0)
		return r;
	if (regression->runs.count == 0 && regression->damaged.count == 0)
		return error_say(err, ENOENT,
				 "there are no records in %s; name the folder that was given to "
				 "'refail record --in'",
				 root);
	return 0;
}

static int write_reports(const struct triage *triage, const struct options *options,
			 struct error *err)
{
	const struct {
		const char *path;
		void (*build)(const struct triage *, struct cause_details *, struct buf *);
	} reports[] = {
		{ options->html, report_html },
		{ options->junit, report_junit },
		{ options->sarif, report_sarif },
		{ options->markdown, report_markdown },
	};
	cleanup_cause_details struct cause_details details = { .triage = triage,
							       .config = options->judging.config };

	array_foreach(report, reports) {
		cleanup_buf struct buf text = { 0 };

		if (!report->path)
			continue;
		report->build(triage, &details, &text);
		int r = dir_create_parent(report->path, err);

		if (r == 0)
			r = file_write(report->path, text.data, text.length, err);
		if (r < 0)
			return r;
	}
	return 0;
}

static int exit_code(const struct triage *triage, const struct options *options)
{
	vec_foreach(cause, &triage->causes)
		if ((options->check && !cause_is_quarantined(cause)) ||
		    (options->check_new && cause_is_new(triage, cause)))
			return EXIT_NO;
	return options->check && triage->regression->damaged.count ? EXIT_NO : EXIT_YES;
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup_regression struct regression regression = { 0 };
	cleanup_triage struct triage triage = { 0 };
	int r = load(operands->items[0], options, &regression, err);

	if (r == 0)
		r = triage_build(&regression, &options->by, &triage, err);
	if (r == 0)
		r = triage_add_history_option(&triage, options->db, err);
	if (r == 0)
		r = write_reports(&triage, options, err);
	if (r < 0)
		return r;
	if (options->json) {
		cleanup_json json_t *result = report_json(&triage);

		terminal_print_json(result);
	} else {
		view_triage(&triage, options->all);
		if (options->check_new)
			view_new_causes(&triage);
	}
	return exit_code(&triage, options);
}

const struct command command_triage = {
	.name = "triage",
	.summary = "group a regression's failures by cause",
	.operands = "[ROOT]",
	.description =
		"Groups the failed records under ROOT by cause, across tests and seeds, largest\n"
		"first, each with the command that replays its shortest record. Failures of the\n"
		"infrastructure and damaged records are listed apart.\n"
		"Exits 0 whatever it finds, unless --check or --check-new is given.",
	.example = "refail triage refail-runs\n"
		   "refail triage night --by config --html night.html --junit night.xml",
	.least_operands = 1,
	.most_operands = 1,
	.shorthand = SHORTHAND_ROOT,
	.options = option_specs,
	.options_size = sizeof(struct options),
	.run = run,
};
