#include "runner/view/brief.h"

#include <stdio.h>

#include "analyze/compare/run/failures.h"
#include "analyze/logs/reader/reader.h"
#include "analyze/reports/markup/markup.h"
#include "analyze/reports/story/story.h"
#include "base/clock.h"
#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/record/results.h"
#include "runner/view/brief_finding.h"

#define DETAILED_FAULTS 2
#define LISTED 8
#define CONSOLE_LINES 15
#define COMMAND_WIDTH 2000
#define REPORT_LIMIT (64 * MIB)

typedef void section_function(struct buf *out, const struct loaded_record *loaded);

static void add_rest(struct buf *out, size_t total, size_t shown)
{
	if (total > shown)
		buf_printf(out, "- and %zu more\n", total - shown);
}

static void add_summary(struct buf *out, const struct loaded_record *loaded)
{
	const struct record *record = &loaded->record;
	const struct analysis *analysis = &loaded->analysis;
	cleanup_free char *ending = outcome_describe(&record->outcome);
	cleanup_free char *started = record->started_ns ? format_utc(record->started_ns) : NULL;
	cleanup_free char *duration = format_seconds(record->duration);
	cleanup_free char *labels = strv_join(&record->labels, " ");

	buf_add_str(out, "# ");
	brief_add_code(out, analysis->title);
	buf_add_str(out, "\n\n");
	brief_add_item(out, "Test", record->name);
	markdown_printf(out, "- Outcome: %s (%s)",
			analysis->failed    ? "failed"
			: analysis->skipped ? "skipped"
					    : "passed",
			ending);
	if (record->duration > 0)
		markdown_printf(out, " after %s", duration);
	buf_add_char(out, '\n');
	brief_add_item(out, "Started", started);
	brief_add_item(out, "Commit", record->commit);
	brief_add_item(out, "Labels", *labels ? labels : NULL);
	brief_add_item(out, "Signature", analysis->failed ? analysis->signature : NULL);
	if (analysis->infrastructure)
		brief_add_item(out, "The infrastructure is the likely cause",
			       analysis->infrastructure->title);
}

static void add_failure(struct buf *out, const struct loaded_record *loaded)
{
	if (loaded->analysis.primary)
		brief_add_finding(out, loaded->analysis.primary, &loaded->record);
}

/* A plain crash leaves no stack in its record, but a replay that reproduced it has taken one. */
static void add_replayed_stack(struct buf *out, const struct loaded_record *loaded)
{
	const struct finding *primary = loaded->analysis.primary;
	cleanup_json json_t *report = record_latest_replay(&loaded->record);
	cleanup_loaded_record struct loaded_record replay = { 0 };

	if ((primary && primary->stacks.count) || !json_get_string(report, "out") ||
	    !str_equal(json_get_string(report, "verdict"), "reproduced"))
		return;
	/* The record may have been moved since, with its replays. */
	cleanup_free char *dir = xasprintf("%s/" RECORD_REPLAYS "/%s", loaded->record.dir,
					   path_basename(json_get_string(report, "out")));

	if (loaded_record_open_with(dir, &(struct analysis_options){ .symbolize = true }, &replay,
				    NULL) < 0)
		return;
	vec_foreach(finding, &replay.analysis.findings) {
		if (finding_is_taken_crash(finding)) {
			brief_add_finding(out, finding, &replay.record);
			return;
		}
	}
}

static void add_faults(struct buf *out, const struct loaded_record *loaded)
{
	const struct finding *primary = loaded->analysis.primary;
	const struct finding *faults[LISTED];
	size_t count = 0, total = 0;

	/* The nearest before the failure come first, since they are its likeliest causes. */
	for (int after = 0; after < 2; after++) {
		for (size_t i = loaded->analysis.findings.count; i-- > 0;) {
			const struct finding *finding = &loaded->analysis.findings.items[i];

			if (str_equal(finding->kind, KIND_INJECTION) &&
			    after == (primary && finding > primary) && total++ < LISTED)
				faults[count++] = finding;
		}
	}
	if (!total)
		return;
	buf_add_str(out, "These faults were injected on purpose. They drive error-handling paths "
			 "that are rarely run, which is often where the bug is: start at the code "
			 "that handles the failed call.\n");
	for (size_t i = 0; i < count; i++) {
		buf_add_str(out, i <= DETAILED_FAULTS ? "\n" : "");
		if (i < DETAILED_FAULTS)
			brief_add_finding(out, faults[i], &loaded->record);
		else
			brief_add_finding_line(out, faults[i]);
	}
	add_rest(out, total, count);
}

static void add_other_findings(struct buf *out, const struct loaded_record *loaded)
{
	size_t total = 0;

	vec_foreach(finding, &loaded->analysis.findings)
		if (finding != loaded->analysis.primary &&
		    !str_equal(finding->kind, KIND_INJECTION) && total++ < LISTED)
			brief_add_finding_line(out, finding);
	add_rest(out, total, LISTED);
}

/* Where no stack explains a failure, the last words often do. */
static void add_console(struct buf *out, const struct loaded_record *loaded)
{
	const struct finding *primary = loaded->analysis.primary;
	cleanup_free char *path = record_path(&loaded->record, RECORD_LOG);
	cleanup_reader struct reader reader = { 0 };
	cleanup_buf struct buf block = { 0 };
	struct buf last[CONSOLE_LINES] = { 0 };
	uint64_t count = 0, number = 0;
	struct log_line line;

	if (!loaded->analysis.failed || (primary && primary->stacks.count) ||
	    reader_open(&reader, path, NULL) < 0)
		return;
	for (; reader_next_line(&reader, &line, NULL) > 0; number = line.number) {
		if (line.number == number)
			continue;

		struct buf *slot = &last[count++ % CONSOLE_LINES];

		buf_set_length(slot, 0);
		buf_add(slot, line.whole, strnlen(line.whole, 4 * BRIEF_WIDTH + 4));
	}
	for (uint64_t i = count - MIN_OF(count, CONSOLE_LINES); i < count; i++) {
		brief_add_line(&block, buf_str(&last[i % CONSOLE_LINES]));
		buf_release(&last[i % CONSOLE_LINES]);
	}
	if (count)
		markdown_add_block(out, block.data);
}

static void add_reproduction(struct buf *out, const struct loaded_record *loaded)
{
	const struct record *record = &loaded->record;
	cleanup_free char *path = shell_quote(loaded->path);
	cleanup_free char *replay = xasprintf("refail replay %s", path);
	cleanup_free char *command = shell_join(&record->argv);
	cleanup_free char *clipped = text_clipped(command, COMMAND_WIDTH);

	markdown_add_block(out, replay);
	buf_add_str(out, "\nThat runs this command");
	if (record->cwd) {
		buf_add_str(out, " in ");
		brief_add_code(out, record->cwd);
	}
	buf_add_str(out, record->legacy ? ". Its environment and files were not recorded.\n\n"
					: ", with its recorded environment, limits and files.\n\n");
	markdown_add_block(out, clipped);
}

static void add_words(struct buf *out, const char *label, const struct strv *words)
{
	cleanup_free char *text = strv_join(words, " ");

	brief_add_item(out, label, words->count ? text : NULL);
}

static void add_conditions_named(struct buf *out, const char *label, const json_t *conditions,
				 const char *const *paths)
{
	cleanup_strv struct strv values = { 0 };

	for (; *paths; paths++)
		if (conditions_get(conditions, *paths))
			strv_push(&values, conditions_get(conditions, *paths));
	add_words(out, label, &values);
}

static void add_limits(struct buf *out, const json_t *conditions)
{
	static const char *const telling[] = { "stack", "nofile", "as", "data", "cpu", "fsize" };
	cleanup_strv struct strv limits = { 0 };

	array_foreach(name, telling) {
		const json_t *limit = json_object_get(json_object_get(conditions, "limits"), *name);
		const char *soft = json_get_string(limit, "soft");

		if (soft && !str_equal(soft, "unlimited"))
			strv_push_owned(&limits, xasprintf("%s=%s", *name, soft));
	}
	add_words(out, "Limits", &limits);
}

/* Only variables that steer a crash or its report: the rest of an environment is no ticket's. */
static void add_environment(struct buf *out, const struct strv *env)
{
	size_t total = 0;

	strv_foreach(entry, env) {
		cleanup_free char *name = env_entry_name(entry);

		if ((str_ends(name, "SAN_OPTIONS") || str_starts(name, "LD_") ||
		     str_starts(name, "MALLOC_") || str_starts(name, "GTEST_") ||
		     str_starts(name, "RJ_") || str_ends(name, "SEED") ||
		     str_equal(name, "GLIBC_TUNABLES") || str_equal(name, "TZ") ||
		     str_equal(name, "LC_ALL")) &&
		    total++ < LISTED)
			brief_add_item(out, "Environment", entry);
	}
	add_rest(out, total, LISTED);
}

static void add_conditions(struct buf *out, const struct loaded_record *loaded)
{
	static const char *const host[] = { "host.name", "host.machine", "host.kernel", "host.cpu",
					    NULL };
	const struct record *record = &loaded->record;
	cleanup_free char *timeout = format_seconds(record->settings.timeout);

	brief_add_item(out, "Program", record->program.path);
	brief_add_item(out, "Build id", record->program.build_id);
	add_conditions_named(out, "Host", record->conditions, host);
	brief_add_item(out, "CPUs", conditions_get(record->conditions, "cpus"));
	add_limits(out, record->conditions);
	brief_add_item(out, "Timeout", record->settings.timeout > 0 ? timeout : NULL);
	add_words(out, "Seeds", &loaded->analysis.seeds);
	add_words(out, "Injection rules", &record->settings.inject);
	add_environment(out, &record->env);
}

static void add_drift(struct buf *out, const json_t *drift)
{
	for (size_t i = 0; i < MIN_OF(json_array_size(drift), LISTED); i++) {
		const json_t *item = json_array_get(drift, i);
		cleanup_free char *text = xasprintf("%s: %s %s, %s then and %s in the replay",
						    json_get_string(item, "severity") ?: "",
						    json_get_string(item, "what") ?: "",
						    json_get_string(item, "name") ?: "",
						    json_get_string(item, "recorded") ?: "absent",
						    json_get_string(item, "replayed") ?: "absent");

		brief_add_item(out, "Drift", text);
	}
	add_rest(out, json_array_size(drift), LISTED);
}

static void add_results(struct buf *out, const struct loaded_record *loaded)
{
	cleanup_json json_t *replay = record_latest_replay(&loaded->record);
	cleanup_json json_t *stability = result_read(loaded->record.dir, RECORD_STABILITY);
	cleanup_json json_t *bisect = record_read_bisection(&loaded->record);

	if (json_get_string(replay, "verdict")) {
		brief_add_item(out, "Latest replay", json_get_string(replay, "verdict"));
		brief_add_item(out, "Reason", json_get_string(replay, "reason"));
		add_drift(out, json_object_get(replay, "drift"));
	} else if (!stability) {
		buf_add_str(out, "- This record holds no replay.\n");
	}
	if (json_get_string(stability, "verdict")) {
		cleanup_free char *text = xasprintf("%s, reproduced in %ld of %ld replays",
						    json_get_string(stability, "verdict"),
						    (long)json_get_integer(stability, "reproduced"),
						    (long)json_get_integer(stability, "replays"));
		bool has_rate = json_object_get(stability, "interval");

		brief_add_item(out, "Stability",
			       has_rate ? text : json_get_string(stability, "verdict"));
	}
	if (json_get_string(bisect, "commit")) {
		brief_add_item(out, "First bad commit", json_get_string(bisect, "commit"));
		brief_add_item(out, "Its subject", json_get_string(bisect, "subject"));
		buf_printf(out, "- Confidence: %.4g%%\n",
			   100 * json_get_number(bisect, "confidence"));
	}
}

static void add_story(struct buf *out, const struct loaded_record *loaded)
{
	cleanup_strv struct strv lines = { 0 };
	cleanup_buf struct buf block = { 0 };

	story_of_folder(loaded->record.dir, &lines);
	strv_foreach(line, &lines)
		brief_add_line(&block, line);
	if (lines.count)
		markdown_add_block(out, block.data);
}

static void add_warnings(struct buf *out, const struct loaded_record *loaded)
{
	const struct strv *warnings = &loaded->analysis.warnings;

	for (size_t i = 0; i < MIN_OF(warnings->count, LISTED); i++)
		brief_add_item(out, "Warning", warnings->items[i]);
	add_rest(out, warnings->count, LISTED);
}

/* In the order of the page. Where room is short, it goes to the lowest `rank` first. */
static const struct section {
	const char *heading;
	section_function *add;
	int rank;
} sections[] = {
	{ NULL, add_summary, 0 },
	{ "Failure", add_failure, 3 },
	{ "Where the latest replay crashed", add_replayed_stack, 3 },
	{ "How the pinned run comes to fail", add_story, 3 },
	{ "Injected faults", add_faults, 4 },
	{ "Other findings", add_other_findings, 6 },
	{ "End of the console", add_console, 5 },
	{ "Reproduce", add_reproduction, 1 },
	{ "Replays", add_results, 2 },
	{ "Conditions", add_conditions, 7 },
	{ "Warnings", add_warnings, 8 },
};

char *brief_compose(const struct loaded_record *loaded)
{
	static const char no_room[] = "Left out for its length; `refail show` has it.\n";
	/* Enough for every heading, each followed by that note. */
	size_t room = BRIEF_LIMIT - ARRAY_SIZE(sections) * (sizeof(no_room) + 32);
	struct buf texts[ARRAY_SIZE(sections)] = { 0 };
	struct buf page = { 0 };

	for (int rank = 0; rank < (int)ARRAY_SIZE(sections); rank++) {
		array_foreach(section, sections) {
			struct buf *text = &texts[section - sections];

			if (section->rank != rank)
				continue;
			section->add(text, loaded);
			if (text->length <= room) {
				room -= text->length;
			} else {
				buf_set_length(text, 0);
				buf_add_str(text, no_room);
			}
		}
	}
	array_foreach(section, sections) {
		struct buf *text = &texts[section - sections];

		if (text->length && section->heading)
			buf_printf(&page, "\n## %s\n\n", section->heading);
		buf_add_str(&page, buf_str(text));
		buf_release(text);
	}
	return buf_take(&page);
}

int view_brief(const struct loaded_record *loaded, struct error *err)
{
	cleanup_free char *text = brief_compose(loaded);

	/* Not through say(): the text is printable already, and its newlines are its own. */
	return fputs(text, stdout) < 0 ? error_set(err, errno, "cannot write the brief") : 0;
}
