#include "replay/core/used.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/digest_cache.h"
#include "capture/keep/places.h"
#include "capture/keep/snapshot.h"
#include "replay/core/apply.h"
#include "replay/sandbox/layout.h"

#define MOST_ASSUMED 20000

static void assume_used(const struct record *planned, const char *path, struct manifest *used)
{
	cleanup_free char *host = layout_host(planned, path);
	struct stat status;
	bool is_new;
	struct entry *use = manifest_add(used, path, &is_new);

	if (!is_new)
		return;
	use->system = path_is_system_for(planned, path);
	use->role = lstat(host, &status) == 0 ? ROLE_IDENTITY : ROLE_ABSENT;
	if (use->role == ROLE_ABSENT) {
		use->reason = xstrdup(REASON_MISSED);
		return;
	}
	entry_set_status(use, &status);
	use->target = file_link_target(host);
	use->needed = use->type == ENTRY_FILE;
	use->listed = use->type == ENTRY_DIRECTORY;
}

static void assume_tree_used(const struct record *planned, const char *folder,
			     struct manifest *used)
{
	cleanup_strv struct strv names = { 0 };

	if (record_exists(folder) || name_is_version_control(path_basename(folder)))
		return;
	assume_used(planned, folder, used);
	dir_list(folder, MOST_ASSUMED, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(folder, name);
		struct stat status;

		if (used->count >= MOST_ASSUMED || manifest_find(&planned->manifest, path))
			continue;
		if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
			assume_tree_used(planned, path, used);
		else
			assume_used(planned, path, used);
	}
}

/* Kept files are as they were, and so only the others need be assumed. */
static void assume_all_used(const struct record *planned, struct manifest *used)
{
	if (!manifest_find(&planned->manifest, planned->workspace))
		assume_tree_used(planned, planned->workspace, used);
	vec_foreach(entry, &planned->manifest) {
		bool is_inside = path_under(entry->path, planned->workspace);

		if (!entry_existed(entry) || (!entry->needed && !is_inside))
			continue;
		if (entry->type == ENTRY_DIRECTORY && !entry->listed && is_inside)
			assume_tree_used(planned, entry->path, used);
		else if (entry_is_kept_file(entry) && entry->role == ROLE_INPUT && !entry->system)
			manifest_put(used, entry)->needed = true;
		else if (entry->role != ROLE_INPUT || entry->system)
			assume_used(planned, entry->path, used);
	}
}

bool used_read(const struct record *replayed, struct manifest *used)
{
	cleanup_free char *path = record_path(replayed, RECORD_TRACE);
	cleanup(manifest_release) struct manifest seen = { 0 };
	int r = manifest_read(path, replayed->relocated_to ? &seen : used, NULL);

	vec_foreach(use, &seen) {
		cleanup_free char *moved =
			path_rebase(use->path, replayed->relocated_to, replayed->relocated_from);
		struct entry as_recorded = *use;

		as_recorded.path = moved ?: use->path;
		manifest_put(used, &as_recorded);
	}
	return r == 0 && replayed->trace_is_whole;
}

void used_load(const struct plan *plan, struct replay *replay)
{
	replay->was_watched = used_read(&replay->record, &replay->used);
	if (!replay->was_watched)
		assume_all_used(&plan->record, &replay->used);
}

/* Under --current and --map, the workspace has files that the night's manifest never heard of. */
static struct entry *add_newcomer(struct record *planned, const struct entry *use)
{
	if (!planned->identified_ns || use->written || !entry_existed(use) || use->system ||
	    !path_under(use->path, planned->workspace))
		return NULL;
	struct entry *entry = manifest_put(&planned->manifest, use);

	entry->listed = false;
	if (entry->type == ENTRY_DIRECTORY)
		entry->role = ROLE_INPUT;
	else if (entry->type == ENTRY_FILE)
		str_replace(&entry->reason, xstrdup(REASON_TODAYS));
	return entry;
}

void used_identify(struct plan *plan, const struct manifest *used)
{
	vec_foreach(use, used) {
		struct entry *entry = manifest_find(&plan->record.manifest, use->path);
		struct stat status;

		entry = entry ?: add_newcomer(&plan->record, use);
		if (!entry || !use->needed || !str_equal(entry->reason, REASON_TODAYS) ||
		    digest_known(&entry->digest))
			continue;
		cleanup_free char *host = layout_host(&plan->record, use->path);
		cleanup_fd int fd = file_open_regular(host, NULL);

		if (fd >= 0 && fstat(fd, &status) == 0)
			digest_cached(fd, &status, &entry->digest);
	}
}

void used_find_gone(const struct record *planned, const struct manifest *used, struct strv *paths)
{
	vec_foreach(entry, &planned->manifest) {
		if (entry->type != ENTRY_FILE || !entry_existed(entry) ||
		    entry_is_kept_file(entry) || entry->system || entry->name_only ||
		    manifest_find(used, entry->path))
			continue;
		cleanup_free char *folder = path_dirname(entry->path);
		cleanup_free char *host = layout_host(planned, entry->path);
		const struct entry *use = manifest_find(used, folder);

		if (use && use->listed && !file_exists(host))
			strv_push(paths, entry->path);
	}
}
