#include "replay/core/audit.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/console/descriptors.h"
#include "capture/console/keyboard.h"

#define SHORT_DIGEST 12
#define ANOTHER_HOUR (3600 * NS_PER_SECOND)

static void audit_env(const struct strv *before, const struct strv *after, struct drift *drift)
{
	const struct strv *both[] = { before, after };

	array_foreach(env, both) {
		strv_foreach(entry, *env) {
			cleanup_free char *name = env_entry_name(entry);

			if (!str_equal(env_get(before, name), env_get(after, name)))
				drift_add(drift, SEVERITY_REQUESTED, "env", name,
					  env_get(before, name), env_get(after, name));
		}
	}
}

static char *describe_entry(const struct entry *entry)
{
	if (!entry || !entry_existed(entry))
		return NULL;
	if (digest_known(&entry->digest))
		return xasprintf("sha256 %.*s", SHORT_DIGEST, entry->digest.hex);
	cleanup_free char *size = format_size(entry->size);
	cleanup_free char *time = format_utc(entry->mtime_ns);

	return xasprintf("%s, %s", size, time);
}

static void audit_manifest(const struct record *original, const struct record *changed,
			   struct drift *drift)
{
	vec_foreach(entry, &changed->manifest) {
		const struct entry *before = manifest_find(&original->manifest, entry->path);
		bool is_program = before && digest_known(&before->digest) &&
				  digest_equal(&before->digest, &original->program.digest);

		if (entry->type != ENTRY_FILE || is_program ||
		    (before && before->role == entry->role &&
		     digest_equal(&before->digest, &entry->digest) &&
		     before->mtime_ns == entry->mtime_ns))
			continue;
		cleanup_free char *recorded = describe_entry(before);
		cleanup_free char *replayed = describe_entry(entry);

		if (!str_equal(recorded, replayed))
			drift_add(drift, SEVERITY_REQUESTED, entry->library ? "library" : "file",
				  entry->path, recorded, replayed);
	}
}

static void audit_list(const char *what, const struct strv *before, const struct strv *after,
		       struct drift *drift)
{
	cleanup_free char *recorded = shell_join(before);
	cleanup_free char *replayed = shell_join(after);

	if (!strv_equal(before, after))
		drift_add(drift, SEVERITY_REQUESTED, what, what, *recorded ? recorded : NULL,
			  *replayed ? replayed : NULL);
}

static void add_differences(const json_t *a, const json_t *b, bool is_requested,
			    struct drift *drift)
{
	cleanup(differences_release) struct differences differences = { 0 };

	conditions_compare(a, b, &differences);
	vec_foreach(difference, &differences)
		drift_add(drift, is_requested ? SEVERITY_REQUESTED : difference->severity,
			  difference->what, difference->name, difference->a, difference->b);
}

void audit_requests(const struct record *original, const struct record *changed,
		    const json_t *changes, struct drift *drift)
{
	const json_t *maps = json_object_get(changes, "maps");
	cleanup_strv struct strv under = { 0 };

	if (record_was_edited(original, RECORD_ARGS))
		drift_add(drift, SEVERITY_REQUESTED, "argv", RECORD_ARGS, "as recorded", "edited");
	if (record_was_edited(original, RECORD_ENV))
		drift_add(drift, SEVERITY_REQUESTED, "env", RECORD_ENV, "as recorded", "edited");
	if (json_object_size(changes) == 0)
		return;

	audit_list("argv", &original->argv, &changed->argv, drift);
	audit_list("inject", &original->settings.inject, &changed->settings.inject, drift);
	json_to_strv(json_object_get(changes, "under"), &under);
	audit_list("under", &(struct strv){ 0 }, &under, drift);
	audit_env(&original->env, &changed->env, drift);
	audit_manifest(original, changed, drift);
	add_differences(original->conditions, changed->conditions, true, drift);
	if (json_object_get(changes, "stdin"))
		drift_add(drift, SEVERITY_REQUESTED, "stdin", "contents", "as recorded", "changed");
	if (json_get_bool(changes, "current"))
		drift_add(drift, SEVERITY_REQUESTED, "files", "--current", "kept", "today's");
	for (size_t i = 0; i < json_array_size(maps); i++) {
		cleanup_strv struct strv pair = { 0 };

		json_to_strv(json_array_get(maps, i), &pair);
		if (pair.count == 2)
			drift_add(drift, SEVERITY_REQUESTED, "map", pair.items[0], "kept",
				  pair.items[1]);
	}
}

void audit_conditions(const json_t *wanted, const json_t *fitted, struct drift *drift)
{
	add_differences(wanted, fitted, false, drift);
}

void audit_stdin(const struct record *record, struct drift *drift)
{
	const struct stdin_note *note = &record->input;
	const char *kind = conditions_get(record->conditions, "streams.stdin");
	cleanup_free char *copy = record_path(record, RECORD_STDIN);
	const char *original = note->path;
	bool is_file = str_equal(kind, "file");
	struct stat status;

	if (!is_file && !str_equal(kind, "pipe") && !str_equal(kind, "socket"))
		return;
	if (note->is_truncated) {
		drift_add(drift, SEVERITY_BLOCKING, "stdin", "contents", "over the budget",
			  "cut short");
	} else if (access(copy, R_OK) < 0 && note->is_present) {
		bool is_unchanged = original && access(original, R_OK) == 0 &&
				    stat(original, &status) == 0 &&
				    stamp_predates_run(status.st_ctim, record);

		if (!is_unchanged)
			drift_add(drift, SEVERITY_BLOCKING, "stdin", "contents",
				  original ? original : "kept", "changed, missing or private");
	} else if (note->was_read && !note->is_complete) {
		drift_add(drift, SEVERITY_SUSPECT, "stdin", "contents", "more was still to come",
			  "only what had arrived");
	}
}

void audit_unrecorded_input(const struct record *replayed, struct drift *drift)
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

void audit_surroundings(const struct record *record, struct drift *drift)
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

static char *describe_program(const struct program *program)
{
	return digest_known(&program->digest)
		       ? xasprintf("sha256 %.*s", SHORT_DIGEST, program->digest.hex)
		       : xstrdup("missing");
}

void audit_program(const struct record *original, const struct record *replayed, bool is_requested,
		   struct drift *drift)
{
	const char *path =
		original->program.path ? original->program.path : original->argv.items[0];
	cleanup_free char *before = describe_program(&original->program);
	cleanup_free char *now = describe_program(&replayed->program);
	bool is_missing = !digest_known(&replayed->program.digest);

	if (!str_equal(before, now))
		drift_add(drift,
			  is_requested && !is_missing ? SEVERITY_REQUESTED : SEVERITY_BLOCKING,
			  "program", path, before, now);
}

void audit_drop_jobserver(struct strv *env)
{
	vec_foreach(entry, env) {
		char *at = strstr(*entry, "FLAGS=");

		while (at && (at = strstr(at, "--jobserver-"))) {
			const char *rest = at + strcspn(at, " ");

			memmove(at, rest, strlen(rest) + 1);
		}
	}
}
