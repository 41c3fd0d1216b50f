#include "replay/core/settle.h"

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/places.h"
#include "capture/keep/snapshot.h"
#include "replay/core/changes.h"
#include "replay/sandbox/layout.h"

#define MOST_EXAMINED 20000

/* A file that the manifest does not know, and that was written after the run began. */
static bool is_changed_stranger(const struct sandbox *sandbox, const char *path,
				struct stat *status)
{
	const struct record *record = sandbox->record;

	return lstat(path, status) == 0 && S_ISREG(status->st_mode) &&
	       !manifest_find(&record->manifest, path) &&
	       !stamp_predates_run(status->st_ctim, record);
}

/* A folder whose names were never listed, and that has gained or lost some since the run began. */
static bool is_changed_unlisted_folder(const struct sandbox *sandbox, const char *path)
{
	const struct entry *entry = manifest_find(&sandbox->record->manifest, path);
	struct stat status;

	if (entry && (entry->listed || !entry_existed(entry) || entry->type != ENTRY_DIRECTORY))
		return false;
	if (lstat(path, &status) < 0)
		return entry || str_equal(path, sandbox->record->workspace);
	/* A shared folder such as /tmp never rests. */
	return S_ISDIR(status.st_mode) && !(status.st_mode & S_ISVTX) &&
	       !stamp_predates_run(status.st_mtim, sandbox->record);
}

bool settle_is_needed(const struct sandbox *sandbox)
{
	cleanup_strv struct strv queue = { 0 };
	size_t examined = 0;

	if (sandbox->doubts.count > 0)
		return true;
	if (sandbox->record->traced)
		return false;
	vec_foreach(entry, &sandbox->record->manifest)
		if (entry->type == ENTRY_DIRECTORY && !file_exists(entry->path) &&
		    is_changed_unlisted_folder(sandbox, entry->path))
			return true;
	strv_extend(&queue, &sandbox->areas);
	for (size_t i = 0; i < queue.count && examined < MOST_EXAMINED; i++) {
		cleanup_strv struct strv names = { 0 };

		if (is_changed_unlisted_folder(sandbox, queue.items[i]))
			return true;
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

/* What a path meant in the recorded run, if it climbed out of a plain sandbox with "..". */
static char *path_before_move(const struct sandbox *sandbox, const char *tree, const char *path)
{
	cleanup_free char *from = xstrdup(tree);
	cleanup_free char *to = xstrdup(sandbox->base);

	while (!path_under(path, from)) {
		str_replace(&from, path_dirname(from));
		str_replace(&to, path_dirname(to));
	}
	return str_equal(from, "/") ? NULL : path_rebase(path, from, to);
}

static bool was_missed(const struct entry *touched)
{
	return touched->role == ROLE_ABSENT && str_equal(touched->reason, REASON_MISSED);
}

/* Whether the run found a file of that name elsewhere, and so was only walking a search path. */
static bool was_found_elsewhere(const struct manifest *trace, const char *path)
{
	vec_foreach(touched, trace)
		if (touched->needed && str_equal(path_basename(touched->path), path_basename(path)))
			return true;
	return false;
}

static bool has_gone(const struct sandbox *sandbox, const struct doubt *doubt)
{
	const struct entry *entry = manifest_find(&sandbox->record->manifest, doubt->path);

	return entry && entry->type == ENTRY_FILE && entry->role == ROLE_IDENTITY &&
	       !file_exists(doubt->path);
}

bool settle_add_decoys(const struct sandbox *sandbox, json_t *changes)
{
	cleanup_free char *empty = path_join(sandbox->scratch, "decoy");
	bool any = false;

	vec_foreach(doubt, &sandbox->doubts) {
		if (has_gone(sandbox, doubt) && layout_covers(sandbox, doubt->path) &&
		    (any || file_write(empty, "", 0, NULL) == 0)) {
			changes_set_file(changes, doubt->path, empty);
			any = true;
		}
	}
	return any;
}

/* Whether a run can tell without reading it. */
static bool looks_different(const struct sandbox *sandbox, const struct doubt *doubt)
{
	const struct entry *entry = manifest_find(&sandbox->record->manifest, doubt->path);
	struct stat status;

	return entry && entry->type == ENTRY_FILE && entry->role == ROLE_IDENTITY &&
	       (lstat(doubt->path, &status) < 0 || (status.st_mode & 07777) != entry->mode);
}

static bool bears_on(const struct sandbox *sandbox, const struct doubt *doubt,
		     const struct entry *touched, const char *path)
{
	const struct entry *entry = manifest_find(&sandbox->record->manifest, doubt->path);
	const char *below = path_under(doubt->path, path);

	if (below && !*below)
		return touched->needed || touched->listed || was_missed(touched) ||
		       touched->type == ENTRY_OTHER || looks_different(sandbox, doubt);
	/* The run listed the folder from which it has gone. */
	if (below)
		return touched->listed && !strchr(below, '/') && below[0] != '.' && entry &&
		       entry->written && !file_exists(doubt->path);
	return path_under(path, doubt->path) && was_missed(touched) &&
	       !manifest_find(&sandbox->record->manifest, path);
}

static bool lies_in_cache(const struct record *record, const char *path)
{
	static const char *const caches[] = { "/.cache/", "/.ccache/", "/__pycache__/",
					      "/var/cache/" };
	const char *below = path_under(path, record->workspace);

	array_foreach(cache, caches)
		if (strstr(below ? below - 1 : path, *cache))
			return true;
	return false;
}

/* Whether a folder's last change was that the run added a name, as Python adds __pycache__. */
static bool has_only_gained(const struct record *record, const char *folder)
{
	cleanup_strv struct strv names = { 0 };
	struct stat status;

	if (lstat(folder, &status) < 0 || timespec_to_ns(status.st_mtim) > record->ended_ns)
		return false;
	dir_list(folder, MOST_EXAMINED, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(folder, name);

		if (lstat(path, &status) == 0 && !stamp_predates_run(status.st_ctim, record))
			return true;
	}
	return false;
}

/* Whether a file that the manifest does not know may have been there, and be gone by now. */
static bool may_have_gone(const struct sandbox *sandbox, const char *path)
{
	const struct manifest *manifest = &sandbox->record->manifest;
	cleanup_free char *folder = path_dirname(path);

	if (manifest_find(manifest, path) || path_is_system(path) ||
	    lies_in_cache(sandbox->record, path) || !layout_covers(sandbox, path) ||
	    sandbox->record->traced)
		return false;
	while (!file_exists(folder) && !manifest_find(manifest, folder) &&
	       !str_equal(folder, sandbox->record->workspace))
		str_replace(&folder, path_dirname(folder));
	return is_changed_unlisted_folder(sandbox, folder) &&
	       !has_only_gained(sandbox->record, folder);
}

static void judge_miss(const struct sandbox *sandbox, const char *tree, const struct entry *touched,
		       const char *path, const struct manifest *trace, struct drift *drift)
{
	cleanup_free char *meant = tree ? path_before_move(sandbox, tree, touched->path) : NULL;

	if (meant && !layout_covers(sandbox, meant) && file_exists(meant))
		drift_add(drift, SEVERITY_BLOCKING, "file", meant, "not kept",
			  "out of reach without a namespace");
	else if (!touched->written && may_have_gone(sandbox, path) &&
		 !was_found_elsewhere(trace, path))
		drift_add(drift, SEVERITY_BLOCKING, "file", path, "not kept",
			  "missing from a folder that has changed");
}

/* A folder whose names were never listed, and that has been changed or removed since the run. */
static bool has_unknown_names(const struct sandbox *sandbox, const char *path)
{
	const struct record *record = sandbox->record;
	const struct entry *entry = manifest_find(&record->manifest, path);
	struct stat status;

	if (!entry || entry->system || record->traced || !is_changed_unlisted_folder(sandbox, path))
		return false;
	return lstat(path, &status) < 0 || timespec_to_ns(status.st_mtim) != entry->mtime_ns;
}

/* A cache is bound to have changed. So is a shared file that each run updates, as a counter. */
static bool is_input(const struct sandbox *sandbox, const struct record *replayed,
		     const struct entry *touched, const char *path, const struct stat *status)
{
	if (touched->system || lies_in_cache(sandbox->record, path))
		return false;
	return layout_covers(sandbox, path) ||
	       (!touched->written && stamp_predates_run(status->st_ctim, replayed));
}

static void judge_touch(const struct sandbox *sandbox, const struct record *replayed,
			const struct entry *touched, const char *path, struct drift *drift)
{
	struct stat status;

	vec_foreach(doubt, &sandbox->doubts)
		if (bears_on(sandbox, doubt, touched, path))
			drift_add(drift, SEVERITY_BLOCKING, "file", doubt->path, doubt->recorded,
				  doubt->replayed);
	if (touched->listed && has_unknown_names(sandbox, path))
		drift_add(drift, SEVERITY_BLOCKING, "file", path, "a folder that was not kept",
			  "its names have changed");
	if (touched->needed && is_changed_stranger(sandbox, path, &status) &&
	    !path_is_virtual(path))
		drift_add(drift,
			  is_input(sandbox, replayed, touched, path, &status) ? SEVERITY_BLOCKING
									      : SEVERITY_SUSPECT,
			  "file", path, "not kept", "changed since the run began");
}

bool settle_by_trace(const struct sandbox *sandbox, const struct record *replayed,
		     const char *traced_dir, struct drift *drift)
{
	cleanup_free char *path = path_join(traced_dir, RECORD_TRACE);
	cleanup(manifest_release) struct manifest trace = { 0 };
	cleanup_record struct record traced = { 0 };

	if (record_load(traced_dir, &traced, NULL) < 0 || manifest_read(path, &trace, NULL) < 0)
		return false;
	vec_foreach(touched, &trace) {
		cleanup_free char *recorded =
			recorded_path(sandbox, traced.relocated_to, touched->path);

		judge_touch(sandbox, replayed, touched, recorded, drift);
		if (was_missed(touched))
			judge_miss(sandbox, traced.relocated_to, touched, recorded, &trace, drift);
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
