#include "capture/record/results.h"
#include "capture/record/run_json.h"
#include "runner/cli/command.h"
#include "runner/cli/run_operand.h"
#include "runner/cli/terminal.h"
#include "runner/view/brief.h"
#include "runner/view/record.h"

struct options {
	struct log_options logs;
	bool brief;
	bool all;
	bool json;
};

static const struct option_spec specs[] = {
	OPTION(FLAG, struct options, brief, 0, "brief", NULL,
	       "Markdown for a ticket or a language model"),
	OPTION(FLAG, struct options, all, 'a', "all", NULL, "also every variable, limit and file"),
	OPTION_INCLUDE(struct options, logs, log_option_specs),
	OPTION_JSON(struct options),
	{ 0 },
};

static json_t *show_to_json(const struct loaded_record *loaded)
{
	const struct record *record = &loaded->record;
	cleanup_json json_t *analysis = analysis_to_json(&loaded->analysis);
	json_t *files = json_array();
	json_t *json = run_json_build(record);

	json_set(json, "legacy", json_boolean(record->legacy));
	json_set(json, "argv", json_from_strv(&record->argv));
	json_set(json, "env", record->legacy ? NULL : json_from_strv(&record->env));
	json_object_update(json, analysis);
	vec_foreach(entry, &record->manifest)
		json_append(files, entry_to_json(entry));
	json_set(json, "files", files);
	json_set(json, "replay", record_latest_replay(record));
	json_set(json, "stability", result_read(record->dir, RECORD_STABILITY));
	json_set(json, "bisect", record_read_bisection(record));
	return json;
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	struct analysis_options analysis = { .config = options->logs.config,
					     .symbols = &options->logs.symbols,
					     .symbolize = true };
	cleanup_loaded_record struct loaded_record loaded = { 0 };
	int r = loaded_record_open_with(operands->items[0], &analysis, &loaded, err);

	if (r < 0)
		return r;
	if (options->json) {
		cleanup_json json_t *json = show_to_json(&loaded);
		cleanup_free char *brief = options->brief ? brief_compose(&loaded) : NULL;

		if (brief)
			json_set(json, "brief", json_text(brief));
		terminal_print_json(json);
	} else if (options->brief) {
		return view_brief(&loaded, err);
	} else {
		view_record(&loaded, options->all);
	}
	return EXIT_YES;
}

const struct command command_show = {
	.name = "show",
	.summary = "say what a record holds",
	.operands = "[RUN]",
	.description =
		"Shows how the run ended, its command and conditions, its findings, and what has\n"
		"been learnt since: the latest replay, its stability, and a bisection.\n\n"
		"Exits 0, or 2 if the record cannot be read.",
	.example = "refail show night\n"
		   "refail show night --brief > ticket.md",
	.least_operands = 1,
	.most_operands = 1,
	.shorthand = SHORTHAND_FAILURE,
	.options = specs,
	.options_size = sizeof(struct options),
	.run = run,
};
