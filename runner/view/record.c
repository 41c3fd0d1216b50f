#include "runner/view/record.h"

#include "analyze/reports/story/story.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/record/results.h"
#include "runner/cli/terminal.h"
#include "runner/view/bisect.h"
#include "runner/view/finding.h"

static const char *condition(const struct record *record, const char *path)
{
	const char *value = conditions_get(record->conditions, path);

	return value ? value : "?";
}

static void print_list(const char *label, const struct strv *items)
{
	cleanup_free char *joined = strv_join(items, ", ");

	if (items->count > 0)
		say_field(label, "%s", joined);
}

static void print_limits(const struct record *record, bool in_full)
{
	static const char *const telling[] = { "nofile", "stack", "core", "fsize",
					       "as",	 "data",  "cpu",  NULL };
	cleanup_strv struct strv limits = { 0 };
	const char *name;
	json_t *limit;

	json_object_foreach(json_object_get(record->conditions, "limits"), name, limit) {
		const char *soft = json_get_string(limit, "soft");

		if (soft && (in_full || (str_in(name, telling) && !str_equal(soft, "unlimited"))))
			strv_push_owned(&limits, xasprintf("%s=%s", name, soft));
	}
	print_list("limits", &limits);
}

static void print_conditions(const struct record *record, bool in_full)
{
	cleanup_strv struct strv signals = { 0 };
	const char *name;
	json_t *state;

	print_limits(record, in_full);
	say_field("process", "uid %s, umask %s, CPUs %s, nice %s", condition(record, "ids.uid"),
		  condition(record, "umask"), condition(record, "cpus"), condition(record, "nice"));
	json_object_foreach(json_object_get(record->conditions, "signals"), name, state)
		if (json_is_string(state))
			strv_push_owned(&signals,
					xasprintf("%s %s", name, json_string_value(state)));
	print_list("signals", &signals);
	say_field("streams", "stdin %s, stdout %s, stderr %s", condition(record, "streams.stdin"),
		  condition(record, "streams.stdout"), condition(record, "streams.stderr"));
	say_field("environment", "%zu variable%s", record->env.count, plural(record->env.count));
	for (size_t i = 0; in_full && i < record->env.count; i++)
		say_field("", "%s", record->env.items[i]);
	print_list("withheld", &record->secrets);
	print_list("injected", &record->settings.inject);
}

static void print_file(const struct entry *entry)
{
	if (!entry_existed(entry))
		say_field("", "%s: %s", entry->path,
			  entry->role == ROLE_OUTPUT ? "output" : "absent");
	else if (entry->target)
		say_field("", "%s: a link to %s", entry->path, entry->target);
	else if (entry->reason)
		say_field("", "%s: %s", entry->path, entry->reason);
	else
		say_field("", "%s: %s", entry->path,
			  entry_is_kept_file(entry) ? "kept" : "not a regular file");
}

static void print_files(const struct record *record, bool in_full)
{
	size_t kept = 0;
	size_t outputs = 0;
	uint64_t bytes = 0;

	vec_foreach(entry, &record->manifest) {
		kept += entry_is_kept_file(entry);
		bytes += entry_is_kept_file(entry) ? entry->size : 0;
		outputs += entry->role == ROLE_OUTPUT;
	}
	cleanup_free char *size = format_size(bytes);

	if (record->has_manifest)
		say_field("files", "%zu kept (%s), %zu output%s", kept, size, outputs,
			  plural(outputs));
	else
		say_field("files", "none kept%s",
			  record->state == RECORD_SEALED ? "" : " yet; see 'refail seal'");
	for (size_t i = 0; in_full && i < record->manifest.count; i++)
		if (record->manifest.items[i].type != ENTRY_DIRECTORY)
			print_file(&record->manifest.items[i]);
}

/* Names the needed files that the record lacks, and counts the others that it had no room for. */
static void print_left_out(const struct record *record)
{
	const char *label = "left out";
	size_t others = 0;
	bool lacked_room = false;

	vec_foreach(entry, &record->manifest) {
		lacked_room |= entry_had_no_room(entry) && entry->needed;
		others += entry_had_no_room(entry) && !entry->needed &&
			  path_under(entry->path, record->workspace);
		if (!entry_is_left_out(entry))
			continue;
		cleanup_free char *description = entry_describe_left_out(entry);

		say_field(label, "%s", description);
		label = "";
	}
	if (others > 0)
		say_field(label, "%zu file%s of the workspace, for lack of room", others,
			  plural(others));
	if (lacked_room)
		say_field("", "to keep more, record with --input PATH, --budget or --quota");
}

static void print_commit(const struct record *record)
{
	size_t changed = record->uncommitted.count;
	cleanup_free char *changes =
		changed == 0   ? xstrdup("")
		: changed == 1 ? xasprintf(", with uncommitted changes to %s",
					   record->uncommitted.items[0])
			       : xasprintf(", with uncommitted changes to %s and %zu more",
					   record->uncommitted.items[0], changed - 1);

	say_field("commit", "%s%s%s", record->commit,
		  record->is_shallow ? ", in a shallow clone" : "", changes);
}

static void print_place(const struct record *record)
{
	cleanup_free char *started = format_utc(record->started_ns);
	const struct program *program = &record->program;

	say_field("directory", "%s", record->cwd);
	if (program->path)
		say_field("program", "%s (sha256 %.12s%s%.12s)", program->path,
			  digest_known(&program->digest) ? program->digest.hex : "unknown",
			  program->build_id ? ", build id " : "",
			  program->build_id ? program->build_id : "");
	say_field("started", "%s on %s, Linux %s", started, condition(record, "host.name"),
		  condition(record, "host.kernel"));
	if (record->commit)
		print_commit(record);
	print_list("labels", &record->labels);
}

static void print_pin(const struct record *record)
{
	cleanup_strv struct strv lines = { 0 };

	if (pin_is_set(&record->pin))
		say_field("pinned", "seed %llu of scheduler %d",
			  (unsigned long long)record->pin.schedule.seed,
			  record->pin.schedule.version);
	story_of_folder(record->dir, &lines);
	for (size_t i = 0; i < lines.count; i++)
		say_field(i == 0 ? "fails when" : "", "%s", lines.items[i]);
}

static void print_results(const struct record *record)
{
	cleanup_json json_t *replay = record_latest_replay(record);
	cleanup_json json_t *stability = result_read(record->dir, RECORD_STABILITY);
	cleanup_json json_t *bisection = record_read_bisection(record);
	cleanup_free char *bisected = describe_bisection(bisection);
	cleanup_free char *verified = verification_describe(&record->verification);

	if (json_get_string(replay, "verdict"))
		say_field("last replay", "%s", json_get_string(replay, "verdict"));
	if (json_get_string(stability, "verdict") && json_object_get(stability, "interval"))
		say_field("stability", "%s, %lld of %lld", json_get_string(stability, "verdict"),
			  (long long)json_get_integer(stability, "reproduced"),
			  (long long)json_get_integer(stability, "replays"));
	else if (json_get_string(stability, "verdict"))
		say_field("stability", "%s", json_get_string(stability, "verdict"));
	if (verified)
		say_field("verified", "%s", verified);
	strv_foreach(lack, &record->verification.lacks)
		say_field("lacks", "%s", lack);
	if (bisected)
		say_field("bisected", "%s", bisected);
	strv_foreach(warning, &record->warnings)
		say_field("warning", "%s", warning);
}

void view_record(const struct loaded_record *loaded, bool in_full)
{
	const struct record *record = &loaded->record;
	const struct analysis *analysis = &loaded->analysis;
	bool is_running =
		record->state == RECORD_RUNNING && record->outcome.ending != ENDING_KILLED;
	cleanup_free char *command = shell_join(&record->argv);
	cleanup_free char *ending = outcome_describe(&record->outcome);
	cleanup_free char *duration = format_seconds(record->duration);

	say(STYLE_BOLD, "%s ", record->name);
	if (analysis->failed)
		say(STYLE_BAD, "failed: %s\n", analysis->title);
	else
		say(STYLE_GOOD, "%s\n",
		    is_running		? "is running"
		    : analysis->skipped ? "was skipped"
					: "passed");
	say_field("command", "%s", command);
	if (record->legacy) {
		say_field("ended", "%s", ending);
		say_field("legacy",
			  "its environment, limits, directory and program were never recorded");
	} else {
		if (!is_running)
			say_field("ended", "%s, after %s", ending, duration);
		print_place(record);
		print_conditions(record, in_full);
		print_files(record, in_full);
		print_left_out(record);
	}
	print_list("seeds", &analysis->seeds);
	print_pin(record);
	print_results(record);
	strv_foreach(warning, &analysis->warnings)
		say_field("warning", "%s", warning);
	if (analysis->findings.count > 0) {
		say(STYLE_PLAIN, "\n");
		(in_full ? view_findings_in_full : view_findings)(analysis);
	}
}
