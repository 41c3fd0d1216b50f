#include "runner/cli/regression_options.h"

#include "analyze/reports/history/store.h"
#include "analyze/reports/regression/runner_report.h"
#include "analyze/reports/triage/history_note.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/pack/pack.h"
#include "runner/cli/progress.h"
#include "runner/cli/terminal.h"

const struct option_spec judging_option_specs[] = {
	OPTION(LIST, struct judging_options, runner_reports, 0, "runner-report", "FILE",
	       "take failures, expected ones and skips from the runner"),
	OPTION(STRING, struct judging_options, config, 0, "config", "FILE",
	       "read the logs under this refail.json"),
	{ 0 },
};

static void show_progress(size_t done, size_t total)
{
	progress_show(done, total, "reading records");
}

int regression_load_judged(const char *root, const struct judging_options *options,
			   struct regression *ret, struct error *err)
{
	const struct regression_options reading = { .config = options->config,
						    .progress = show_progress };
	int r = regression_load(root, &reading, ret, err);

	if (r < 0)
		return r;
	strv_foreach(path, &options->runner_reports) {
		long known = runner_report_apply(path, ret, err);

		if (known < 0)
			return (int)known;
		if (known == 0 && ret->runs.count > 0)
			terminal_warn("no test in %s has a record; record each under its --name",
				      path);
	}
	return 0;
}

bool path_is_regression(const char *path)
{
	cleanup_strv struct strv records = { 0 };

	return !record_exists(path) && pack_find_records(path, &records, NULL) == 0 &&
	       records.count > 0 && !str_equal(records.items[0], path);
}

int triage_add_history_option(struct triage *triage, const char *db, struct error *err)
{
	const char *path = history_path(db);
	struct error problem;

	if (db)
		return triage_add_history(triage, path, err);
	if (file_exists(path) && triage_add_history(triage, path, &problem) < 0)
		terminal_warn("%s", problem.message);
	return 0;
}

int triage_build_as_shown(const struct regression *regression, struct triage *ret,
			  struct error *err)
{
	int r = triage_build(regression, &(struct strv){ 0 }, ret, err);

	return r < 0 ? r : triage_add_history_option(ret, NULL, err);
}
