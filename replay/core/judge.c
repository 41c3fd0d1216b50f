/*
 * Three records take part: the original, the plan, which is the original with the requested
 * changes, and the replay. What differs between the first two was requested. What differs between
 * the last two could not be restored.
 */
#include "replay/core/judge.h"

#include "base/path.h"
#include "base/text.h"
#include "capture/aspects/diff.h"
#include "capture/conditions/conditions.h"
#include "replay/core/file_drift.h"
#include "replay/core/gaps.h"
#include "replay/core/pinned.h"
#include "replay/core/seeds.h"
#include "replay/core/verdict.h"
#include "replay/machine/drift.h"
#include "replay/machine/neighbours.h"

#define CITED_TAIL_SIZE MIB

static void add_list(struct drift *drift, const char *what, const struct strv *before,
		     const struct strv *after)
{
	cleanup_free char *recorded = shell_join(before);
	cleanup_free char *replayed = shell_join(after);

	drift_add(drift, SEVERITY_REQUESTED, what, what, *recorded ? recorded : NULL,
		  *replayed ? replayed : NULL);
}

static void add_requested_file(const struct record *original, const struct difference *file,
			       struct replay *replay)
{
	const struct entry *entry = manifest_find(&original->manifest, file->name);
	bool is_program = entry && digest_known(&entry->digest) &&
			  digest_equal(&entry->digest, &original->program.digest);

	if (manifest_find(&replay->used, file->name) && !is_program)
		drift_add(&replay->drift, SEVERITY_REQUESTED,
			  entry && entry->library ? "library" : "file", file->name, file->a,
			  file->b);
}

static void add_requested_differences(const struct record *original, const struct record *planned,
				      const struct differences *differences, struct replay *replay)
{
	struct drift *drift = &replay->drift;

	vec_foreach(difference, differences) {
		if (difference->aspect == ASPECT_ARGV)
			add_list(drift, "argv", &original->argv, &planned->argv);
		else if (difference->aspect == ASPECT_INJECT)
			add_list(drift, "inject", &original->settings.inject,
				 &planned->settings.inject);
		else if (difference->aspect == ASPECT_FILE)
			add_requested_file(original, difference, replay);
		else if (difference->aspect != ASPECT_PROGRAM)
			drift_add(drift, SEVERITY_REQUESTED, difference->what, difference->name,
				  difference->a, difference->b);
	}
}

/* The requests that leave no trace in the plan's record. */
static void add_requests(const struct record *original, const struct changes *changes,
			 struct drift *drift)
{
	if (record_was_edited(original, RECORD_ARGS))
		drift_add(drift, SEVERITY_REQUESTED, "argv", RECORD_ARGS, "as recorded", "edited");
	if (record_was_edited(original, RECORD_ENV))
		drift_add(drift, SEVERITY_REQUESTED, "env", RECORD_ENV, "as recorded", "edited");
	if (changes->under.count > 0)
		add_list(drift, "under", &(struct strv){ 0 }, &changes->under);
	if (changes->input)
		drift_add(drift, SEVERITY_REQUESTED, "stdin", "contents", "as recorded", "changed");
	if (changes->current)
		drift_add(drift, SEVERITY_REQUESTED, "files", "--current", "kept", "today's");
	vec_foreach(map, &changes->maps)
		drift_add(drift, SEVERITY_REQUESTED, "map", map->from, "kept", map->to);
}

static char *describe_program(const struct program *program)
{
	return digest_known(&program->digest) ? xasprintf("sha256 %.12s", program->digest.hex)
					      : xstrdup("missing");
}

static void add_program(const struct record *original, bool is_requested, struct replay *replay)
{
	const struct program *program = &replay->record.program;
	cleanup_free char *before = describe_program(&original->program);
	cleanup_free char *now = describe_program(program);
	bool is_missing = !digest_known(&program->digest);

	if (!str_equal(before, now))
		drift_add(&replay->drift,
			  is_requested && !is_missing ? SEVERITY_REQUESTED : SEVERITY_BLOCKING,
			  "program", original->program.path ?: original->argv.items[0], before,
			  now);
}

static void add_unrestored_conditions(const struct plan *plan, struct replay *replay)
{
	cleanup_differences struct differences differences = { 0 };

	conditions_compare(plan->wanted_conditions, replay->record.conditions, &differences);
	vec_foreach(difference, &differences)
		drift_add(&replay->drift, difference->severity, difference->what, difference->name,
			  difference->a, difference->b);
}

/* Neighbours are costly to find, and the same for every trial. */
static void add_machine(const struct record *original, bool is_disposable, struct replay *replay)
{
	machine_add_drift(original, &replay->record, &replay->drift);
	if (!is_disposable)
		neighbours_add_drift(original, &replay->record, &replay->drift);
}

/*
 * Whether the replay ran the night's very code, so that no edit can have moved a line. A file that
 * it read and that differs is code if it can be run, or if the night's console cites it.
 */
static bool ran_same_code(const struct record *original, const struct changes *changes,
			  const struct differences *requested, const struct replay *replay)
{
	cleanup_buf struct buf console = { 0 };
	bool is_todays = changes->current || changes->maps.count > 0;

	if (!original->has_manifest ||
	    !digest_equal(&original->program.digest, &replay->record.program.digest))
		return false;
	vec_foreach(file, requested) {
		const struct entry *use = file->aspect == ASPECT_FILE
						  ? manifest_find(&replay->used, file->name)
						  : NULL;

		if (!use || !use->needed)
			continue;
		if (!console.data)
			record_read_console_end(original, CITED_TAIL_SIZE, &console);
		/* Today's workspace may have been compiled to an image that nothing marks as code.
		 */
		if (is_todays || (use->mode & 0111) || strstr(path_basename(use->path), ".so") ||
		    text_names_file(buf_str(&console), path_basename(use->path)))
			return false;
	}
	return true;
}

/* The replay's record keeps the result of all its test cases. */
static int narrow_replay(const char *test, struct replay *replay, struct error *err)
{
	analysis_release(&replay->analysis);
	return analysis_of_record(&replay->record,
				  &(struct analysis_options){ .symbolize = true, .only = test },
				  &replay->analysis, err);
}

int replay_judge(const struct loaded_record *loaded, const struct changes *changes,
		 const struct plan *plan, bool is_disposable, struct replay *replay,
		 struct error *err)
{
	const struct record *original = &loaded->record;
	cleanup_differences struct differences requested = { 0 };
	struct record wanted = plan->record;

	/* Pinning a seed restores the run, so what that did to the command is no request. */
	wanted.argv = plan->wanted_argv;
	wanted.env = plan->wanted_env;
	wanted.conditions = plan->wanted_conditions;
	if (changes_alter_run(changes) && !original->legacy)
		record_diff(original, &wanted, &requested);
	struct compare_options options = {
		.strict = changes->strict,
		.loose = changes->loose,
		.same_code = ran_same_code(original, changes, &requested, replay),
		.want_diff = !is_disposable,
	};
	struct compared_run then = { .record = original, .analysis = &loaded->analysis };
	struct compared_run now = { .record = &replay->record, .analysis = &replay->analysis };
	int r = loaded->only ? narrow_replay(loaded->only, replay, err) : 0;

	if (r == 0)
		r = compare_runs(&then, &now, &options, &replay->comparison, err);
	if (r < 0)
		return r;
	if (!original->legacy) {
		add_requests(original, changes, &replay->drift);
		add_requested_differences(original, &wanted, &requested, replay);
		if (!changes->trusts_unkept)
			file_drift_add(original, changes, plan, replay);
		add_program(original, changes_alter_files(changes) || !wanted.program.path, replay);
	}
	if (replay->comparison.injection_missed)
		drift_add(&replay->drift, SEVERITY_BLOCKING, DRIFT_FAULT, DRIFT_FAULT, "injected",
			  "did not fire");
	if (!replay->was_watched && !replay->comparison.same && !original->legacy)
		strv_push(
			&replay->notes,
			"The replay was not watched, so any file of the workspace counts as used.");
	add_unrestored_conditions(plan, replay);
	if (!replay->comparison.same && !original->legacy)
		add_machine(original, is_disposable, replay);
	gaps_add_drift(original, changes, plan, replay);
	pinned_add_drift(original, changes, replay);
	seeds_check(loaded, changes, plan, replay);
	strv_foreach(word, &changes->accepted)
		drift_accept(&replay->drift, word);
	verdict_decide(loaded, replay);
	return 0;
}
