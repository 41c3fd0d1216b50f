#include "replay/core/gaps.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "replay/sandbox/layout.h"

#define ANOTHER_HOUR (3600 * NS_PER_SECOND)
/* An editor may have dropped a final line end, which is no damage. */
#define LINE_END_BYTES 2
#define LARGEST_SEARCHED (256 * MIB)

static void add_job_and_hour(const struct record *record, struct drift *drift)
{
	static const char *const job_prefixes[] = { "SLURM_",  "GITHUB_",    "GITLAB_",
						    "CI_JOB_", "LSB_",	     "PBS_",
						    "SGE_",    "BUILDKITE_", "JENKINS_" };
	cleanup_free char *then = format_utc(record->started_ns);
	cleanup_free char *now = format_utc(clock_wall_ns());

	strv_foreach(entry, &record->env) {
		array_foreach(prefix, job_prefixes) {
			cleanup_free char *name =
				str_starts(entry, *prefix) ? xasprintf("%s*", *prefix) : NULL;

			if (name)
				drift_add(drift, SEVERITY_SUSPECT, "job", name, "of a running job",
					  "stale");
		}
		if (strstr(entry, "FLAGS=") && strstr(entry, "--jobserver-"))
			drift_add(drift, SEVERITY_SUSPECT, "job", "jobserver", "running",
				  "left out");
	}
	if (record->started_ns < clock_wall_ns() - ANOTHER_HOUR)
		drift_add(drift, SEVERITY_SUSPECT, "time", "time", then, now);
}

/* One of the record's own files has lost its end, as in a copy to a full disk. */
static void add_if_cut(const struct record *record, const char *file, uint64_t sealed_size,
		       const char *what, struct drift *drift)
{
	cleanup_free char *path = record_path(record, file);
	struct stat status;

	if (stat(path, &status) < 0 || (uint64_t)status.st_size >= sealed_size ||
	    (status.st_size > 0 && (uint64_t)status.st_size + LINE_END_BYTES >= sealed_size))
		return;
	cleanup_free char *then = format_size(sealed_size);
	cleanup_free char *now = format_size((uint64_t)status.st_size);
	cleanup_free char *cut = xasprintf("cut to %s in the record", now);

	drift_add(drift, SEVERITY_BLOCKING, what, "contents", then, cut);
}

static void add_stdin(const struct record *record, struct drift *drift)
{
	const struct stdin_note *note = &record->input;
	cleanup_free char *copy = record_path(record, RECORD_STDIN);
	struct stat status;

	if (!note->is_present)
		return;
	if (note->is_truncated) {
		drift_add(drift, SEVERITY_BLOCKING, "stdin", "contents", "over the budget",
			  "cut short");
	} else if (access(copy, R_OK) < 0) {
		bool is_unchanged = note->path && access(note->path, R_OK) == 0 &&
				    stat(note->path, &status) == 0 &&
				    stamp_predates_run(status.st_ctim, record);

		if (!is_unchanged)
			drift_add(drift, SEVERITY_BLOCKING, "stdin", "contents",
				  note->path ?: "kept", "changed, missing or private");
	} else if (note->was_read && !note->is_complete) {
		drift_add(drift, SEVERITY_SUSPECT, "stdin", "contents", "more was still to come",
			  "only what had arrived");
	}
	add_if_cut(record, RECORD_STDIN, note->size, "stdin", drift);
}

/* Whether the replay wanted input from a descriptor or a terminal, which no record has. */
static void add_unrecorded_input(const struct record *replayed, struct drift *drift)
{
	vec_foreach(descriptor, &replayed->descriptors) {
		cleanup_free char *number = xasprintf("%d", descriptor->fd);

		if (!descriptor->is_restored && (descriptor->is_used || descriptor->path))
			drift_add(drift, descriptor->is_used ? SEVERITY_BLOCKING : SEVERITY_SUSPECT,
				  "descriptor", number,
				  descriptor->path ?: descriptor_kind_name(descriptor->kind),
				  "empty");
	}
	if (replayed->read_terminal)
		drift_add(drift, SEVERITY_BLOCKING, "terminal", "input", "not recorded",
			  "read, and empty");
}

static bool file_holds_name(const struct record *planned, const char *path, const char *name)
{
	const struct entry *entry = manifest_find(&planned->manifest, path);
	cleanup_free char *source = entry && entry_is_kept_file(entry)
					    ? record_kept_path(planned, entry)
					    : layout_host(planned, path);
	cleanup_buf struct buf bytes = { 0 };

	return file_read(source, LARGEST_SEARCHED, &bytes, NULL) == 0 &&
	       text_holds_identifier(buf_str(&bytes), bytes.length, name);
}

/* Where the run could have learnt the name of a variable: a file that it read, or its command. */
static const char *find_use_of(const char *secret, const struct record *planned,
			       const struct manifest *used)
{
	cleanup_free char *variable = xstrndup(secret, strcspn(secret, "."));
	cleanup_free char *placeholder = xasprintf("<secret:%s>", secret);

	strv_foreach(word, &planned->argv)
		if (!strstr(word, placeholder) &&
		    text_holds_identifier(word, strlen(word), variable))
			return "its command";
	vec_foreach(file, used)
		if (file->needed && file_holds_name(planned, file->path, variable))
			return file->path;
	return NULL;
}

static bool any_word_holds(const struct strv *words, const char *text, bool needs_blank)
{
	strv_foreach(word, words)
		if (strstr(word, text) && (!needs_blank || strchr(word, ' ')))
			return true;
	return false;
}

static void add_missing_secret(const char *name, const struct record *planned,
			       struct replay *replay)
{
	cleanup_free char *placeholder = xasprintf("<secret:%s>", name);

	if (!any_word_holds(&planned->argv, placeholder, false) &&
	    !any_word_holds(&planned->env, placeholder, false))
		return;
	/* The search reads every file that the run read, and a match needs no excuse. */
	const char *use =
		replay->comparison.same ? NULL : find_use_of(name, planned, &replay->used);
	cleanup_free char *state = use ? xasprintf("missing, and named in %s", use)
				       : xstrdup("missing: set it in your environment");

	drift_add(&replay->drift, use ? SEVERITY_BLOCKING : SEVERITY_SUSPECT, "secret", name,
		  "withheld", state);
	/* To a shell, the placeholder is a redirection. */
	if (any_word_holds(&planned->argv, placeholder, true))
		drift_add(&replay->drift, SEVERITY_BLOCKING, "argv", name, "withheld",
			  "missing from a command line");
}

/* A fixed test runs on to its end, and one that writes waves is slow: neither need be hanging. */
static void add_guessed_timeout(const struct record *original, const struct changes *changes,
				const struct plan *plan, struct replay *replay)
{
	if (replay->record.outcome.ending != ENDING_TIMEOUT ||
	    !plan_guesses_timeout(original, changes) ||
	    (!changes->current && changes->added_arguments.count == 0))
		return;
	cleanup_free char *limit = format_seconds(plan->timeout);
	cleanup_free char *state = xasprintf("%s; --timeout 0 lifts it", limit);

	drift_add(&replay->drift, SEVERITY_BLOCKING, "timeout", "timeout", NULL, state);
}

void gaps_add_drift(const struct record *original, const struct changes *changes,
		    const struct plan *plan, struct replay *replay)
{
	struct drift *drift = &replay->drift;

	strv_foreach(name, &original->secrets)
		if (!strv_contains(&plan->missing_secrets, name))
			drift_add(drift, SEVERITY_SUSPECT, "secret", name, "withheld",
				  "from your environment");
	strv_foreach(name, &plan->missing_secrets)
		add_missing_secret(name, &plan->record, replay);
	if (!changes->input)
		add_stdin(original, drift);
	add_if_cut(original, RECORD_LOG, original->log_size, "log", drift);
	add_guessed_timeout(original, changes, plan, replay);
	add_unrecorded_input(&replay->record, drift);
	if (!original->legacy)
		add_job_and_hour(original, drift);
}
