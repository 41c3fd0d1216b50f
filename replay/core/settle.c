#include "replay/core/settle.h"

#include "base/clock.h"
#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/places.h"
#include "replay/sandbox/layout.h"

#define MOST_EXAMINED 20000
#define TRACE_LIMIT (256 * MIB)

/* A file that the manifest does not know, and that was written after the run began. */
static bool is_changed_stranger(const struct sandbox *sandbox, const char *path,
				struct stat *status)
{
	const struct record *record = sandbox->record;

	return lstat(path, status) == 0 && S_ISREG(status->st_mode) &&
	       !manifest_find(&record->manifest, path) &&
	       timespec_to_ns(status->st_ctim) > record->started_ns;
}

bool settle_is_needed(const struct sandbox *sandbox)
{
	cleanup_strv struct strv queue = { 0 };
	size_t examined = 0;

	if (sandbox->doubts.count > 0)
		return true;
	if (json_get_bool(sandbox->record->extra, "traced"))
		return false;
	strv_push(&queue, sandbox->record->workspace);
	for (size_t i = 0; i < queue.count && examined < MOST_EXAMINED; i++) {
		cleanup_strv struct strv names = { 0 };

		dir_list(queue.items[i], MOST_EXAMINED, &names, NULL);
		examined += names.count;
		strv_foreach(name, &names) {
			cleanup_free char *path = path_join(queue.items[i], name);
			struct stat status = { 0 };

			if (name_is_version_control(name) || path_is_system(path) ||
			    !layout_shows_host(sandbox, path))
				continue;
			if (is_changed_stranger(sandbox, path, &status))
				return true;
			if (S_ISDIR(status.st_mode) && layout_needs_host(sandbox, path) &&
			    !record_exists(path))
				strv_push(&queue, path);
		}
	}
	return false;
}

/* A traced path as the record knows it: a plain sandbox moves the areas. */
static char *recorded_path(const struct sandbox *sandbox, const char *traced_tree, const char *path)
{
	char *moved = traced_tree ? path_rebase(path, traced_tree, sandbox->base) : NULL;

	return moved ? moved : xstrdup(path);
}

static void judge_touch(const struct sandbox *sandbox, const struct entry *touched,
			const char *path, struct drift *drift)
{
	struct stat status;

	vec_foreach(doubt, &sandbox->doubts) {
		bool was_missed = touched->role == ROLE_ABSENT && !touched->written;

		if (str_equal(doubt->path, path) && (touched->needed || was_missed))
			drift_add(drift, SEVERITY_BLOCKING, "file", path, doubt->recorded,
				  doubt->replayed);
	}
	if (touched->needed && is_changed_stranger(sandbox, path, &status) &&
	    !path_is_virtual(path)) {
		bool is_input = layout_covers(sandbox, path) && !touched->system;

		drift_add(drift, is_input ? SEVERITY_BLOCKING : SEVERITY_SUSPECT, "file", path,
			  "not kept", "changed since the run began");
	}
}

bool settle_by_trace(const struct sandbox *sandbox, const char *traced_dir, struct drift *drift)
{
	cleanup_free char *path = path_join(traced_dir, RECORD_TRACE);
	cleanup(manifest_release) struct manifest trace = { 0 };
	cleanup_record struct record traced = { 0 };
	cleanup_json json_t *json = NULL;

	if (record_load(traced_dir, &traced, NULL) < 0 ||
	    json_read_file(path, TRACE_LIMIT, &json, NULL) < 0 ||
	    manifest_from_json(json, &trace, NULL) < 0)
		return false;
	vec_foreach(touched, &trace) {
		cleanup_free char *recorded =
			recorded_path(sandbox, traced.relocated_to, touched->path);

		judge_touch(sandbox, touched, recorded, drift);
	}
	return true;
}

void settle_by_caution(const struct sandbox *sandbox, struct drift *drift)
{
	vec_foreach(doubt, &sandbox->doubts)
		if (doubt->needed)
			drift_add(drift, SEVERITY_BLOCKING, "file", doubt->path, doubt->recorded,
				  doubt->replayed);
}
