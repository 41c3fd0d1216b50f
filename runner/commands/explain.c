#include <stdio.h>

#include "base/file.h"
#include "replay/cases/only.h"
#include "runner/cli/pool_options.h"
#include "runner/cli/terminal.h"
#include "runner/commands/table.h"
#include "runner/view/summary.h"

struct options {
	struct explain_request request;
	const char *html;
	bool brief;
	bool json;
};

#define ROW(type, ...) OPTION(type, struct options, __VA_ARGS__)

static const struct option_spec specs[] = {
	ROW(STRING, request.only, 0, "only", "TEST", "run and explain this test case alone"),
	ROW(STRING, request.good, 0, "good", "REV", "bisect from this commit without the failure"),
	ROW(STRING, request.build, 0, "build", "CMD", "builds a commit, as for bisect"),
	ROW(STRING, request.passing, 0, "passing", "RUN",
	    "compare with this record, not with your shell"),
	ROW(STRING, request.checkout, 0, "checkout", "DIR",
	    "today's files are in DIR, not in the recorded workspace"),
	ROW(LIST, request.files, 0, "file", "PATH", "shorten this input; - is standard input"),
	ROW(LIST, request.hold, 0, "hold", "GLOB", "neither vary nor cut what has this name"),
	ROW(FLAG, request.no_namespace, 0, "no-namespace", NULL,
	    "use plain directories, at other paths"),
	OPTION_INCLUDE(struct options, request.pool, pool_option_specs),
	ROW(FLAG, brief, 0, "brief", NULL, "print Markdown for a ticket"),
	ROW(STRING, html, 0, "html", "FILE", "also write a page"),
	OPTION_JSON(struct options),
	{ 0 },
};

/* Before the replays, which take long. */
static int check_options(const struct options *options, struct error *err)
{
	const struct explain_request *request = &options->request;
	cleanup_loaded_record struct loaded_record passing = { 0 };

	if (request->passing && request->checkout)
		return error_say(err, EINVAL, "give --passing or --checkout, not both");
	if (request->checkout && !file_is_directory(request->checkout))
		return error_say(err, ENOTDIR, "--checkout takes a folder, and %s is none",
				 request->checkout);
	int r = request->passing ? loaded_record_open(request->passing, &passing, err) : 0;

	return r == 0 && options->html ? file_check_writable(options->html, err) : r;
}

static int report(const struct options *options, const struct investigation *investigation,
		  const struct summary *summary, struct error *err)
{
	const struct loaded_record *loaded = investigation->loaded;
	cleanup_free char *brief = options->brief ? summary_to_brief(loaded, summary) : NULL;
	cleanup_buf struct buf page = { 0 };

	if (options->json) {
		cleanup_json json_t *json = summary_to_json(investigation, summary);

		if (brief)
			json_set(json, "brief", json_text(brief));
		terminal_print_json(json);
	} else if (brief) {
		/* Not through say(): the text is printable already, and its newlines are its own.
		 */
		fputs(brief, stdout);
	} else {
		view_summary(loaded, summary);
	}
	if (!options->html)
		return 0;
	summary_to_html(loaded, summary, &page);
	return file_write(options->html, page.data, page.length, err);
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	static const int exit_codes[] = { [CONCLUSION_EXPLAINED] = EXIT_YES,
					  [CONCLUSION_REPRODUCED] = EXIT_YES,
					  [CONCLUSION_NOT_REPRODUCED] = EXIT_NO,
					  [CONCLUSION_INCONCLUSIVE] = EXIT_INCONCLUSIVE };
	const struct options *options = values;
	cleanup_loaded_record struct loaded_record loaded = { 0 };
	cleanup_investigation struct investigation investigation = { .loaded = &loaded,
								     .request = &options->request,
								     .commands = commands };
	cleanup_summary struct summary summary = { 0 };
	int r = check_options(options, err);

	if (r == 0)
		r = loaded_record_open_with(operands->items[0],
					    &(struct analysis_options){ .symbolize = true },
					    &loaded, err);
	if (r == 0 && options->request.only)
		r = case_follow(&loaded, options->request.only, err);
	if (r == 0 && !loaded.analysis.failed)
		r = error_say(err, EINVAL, "%s did not fail; name the record of a failure",
			      loaded.path);
	if (r == 0)
		r = investigation_run(&investigation, err);
	if (r < 0)
		return r;
	summary_make(&investigation, &summary);
	r = report(options, &investigation, &summary, err);
	return r < 0 ? r : exit_codes[summary.conclusion];
}

const struct command command_explain = {
	.name = "explain",
	.summary = "investigate a failure from start to end, and sum it up on one screen",
	.operands = "[RUN]",
	.description =
		"Runs replay, stability, pin, why, minimize, bisect and localize in turn, and names\n"
		"the cause. A step that is skipped says what would enable it. The time budget is\n"
		"under a minute for a short test, and at most 10 minutes for a long one.\n\n"
		"Exits 0 if the failure came back, 1 if it did not, and 3 if that is inconclusive.",
	.example = "refail explain\n"
		   "refail explain night --good v1.4 --build make --html night.html",
	.least_operands = 1,
	.most_operands = 1,
	.shorthand = SHORTHAND_FAILURE,
	.options = specs,
	.options_size = sizeof(struct options),
	.run = run,
};
