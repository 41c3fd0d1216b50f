#include "replay/core/file_drift.h"

#include <fnmatch.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/aspects/files.h"
#include "capture/keep/digest_cache.h"
#include "capture/keep/places.h"
#include "capture/keep/snapshot.h"
#include "replay/core/complaints.h"
#include "replay/sandbox/layout.h"

/* Files that tools keep for themselves. They are bound to have changed, and seldom decide a result.
 */
static const char *const bookkeeping[] = {
	"*.gcda",	  "*.profraw",	   "*/.ninja_log",	   "*/.ninja_deps",
	"*/.cache/*",	  "*/.ccache/*",   "*/__pycache__*",	   "*/.pytest_cache/*",
	"*/meson-logs/*", "*/.git/index*", "*/Testing/Temporary*", "/var/cache/*",
};

struct judgement {
	const struct record *night; /* with the requested changes */
	const struct changes *changes;
	struct replay *replay;
	struct complaints complaints;
	struct map tried_names;	  /* how many of the used paths end in each missed name */
	struct map missed_in;	  /* how many names were missed in each folder */
	struct map moved_checked; /* the folders that find_moved_folder has seen */
};

static bool was_missed(const struct entry *use)
{
	return use->role == ROLE_ABSENT && str_equal(use->reason, REASON_MISSED);
}

bool path_is_bookkeeping(const struct record *night, const char *path)
{
	const char *below = path_under(path, night->workspace);

	/* A workspace may itself lie in a cache. */
	array_foreach(pattern, bookkeeping)
		if (fnmatch(*pattern, below && *below ? below - 1 : path, 0) == 0)
			return true;
	return false;
}

static const char *what_is(const struct record *night, const char *path)
{
	const struct entry *entry = manifest_find(&night->manifest, path);

	if (entry && digest_known(&entry->digest) &&
	    digest_equal(&night->program.digest, &entry->digest))
		return "program";
	return entry && entry->library ? "library" : "file";
}

/* The version-control folder that holds the path, or NULL. */
static char *repository_around(const char *path)
{
	char *folder = path_dirname(path);

	while (!str_equal(folder, "/") && !name_is_version_control(path_basename(folder)))
		str_replace(&folder, path_dirname(folder));
	if (str_equal(folder, "/"))
		str_replace(&folder, NULL);
	return folder;
}

/* `matters` says that the run could tell the difference. A complaint shows that in any case. */
static struct drift_item *report(struct judgement *judgement, const char *path, bool matters,
				 const char *recorded, const char *replayed)
{
	const struct record *night = judgement->night;
	struct drift *drift = &judgement->replay->drift;
	const char *what = what_is(night, path);
	bool is_minor = path_is_system_for(night, path) || path_is_bookkeeping(night, path);
	bool blocks = (matters && !is_minor) || complaints_name(&judgement->complaints, path);
	cleanup_free char *repository = repository_around(path);

	/* Its many files tell one story. */
	if (repository) {
		recorded = night->is_shallow && path_under(repository, night->workspace)
				   ? "a shallow clone, not kept"
				   : "a repository, not kept";
		replayed = file_exists(repository) ? "changed since the run began" : "missing";
		path = repository;
	}
	struct drift_item *item = drift_find(drift, what, path);

	/* The sandbox knows best why a kept file is not there. */
	if (!item)
		item = drift_add(drift, SEVERITY_SUSPECT, what, path, recorded, replayed);
	if (blocks)
		item->severity = SEVERITY_BLOCKING;
	item->is_minor = is_minor && item->severity != SEVERITY_BLOCKING;
	return item;
}

/* Whether today's file, which the replay saw, has the contents of the night's. */
static bool has_same_contents(const struct record *night, const struct entry *entry)
{
	cleanup_free char *host = layout_host(night, entry->path);
	cleanup_fd int fd = digest_known(&entry->digest) ? file_open_regular(host, NULL) : -1;
	struct digest digest;
	struct stat status;

	if (stat(host, &status) < 0 || (uint64_t)status.st_size != entry->size)
		return false;
	if (fd >= 0 && digest_cached(fd, &status, &digest) == 0)
		return digest_equal(&digest, &entry->digest);
	/* A build can restore a file's size and date, but never its ctime. */
	return timespec_to_ns(status.st_mtim) == entry->mtime_ns &&
	       (entry->system ||
		timespec_to_ns(status.st_ctim) <= MAX_OF(night->started_ns, night->identified_ns));
}

static void judge_known_file(struct judgement *judgement, const struct entry *use,
			     const struct entry *entry, const char *then, const char *now)
{
	bool is_staged = entry_is_kept_file(entry) && !entry->system;
	bool has_same_mode = is_staged || use->mode == entry->mode;

	if (layout_needs_placeholder(judgement->night, entry)) {
		if (use->needed)
			report(judgement, use->path, true, then, REASON_NOT_READ)->was_lacking =
				true;
		return;
	}
	if (is_staged && use->size == entry->size && use->mtime_ns == entry->mtime_ns)
		return;
	if (!has_same_mode || !has_same_contents(judgement->night, entry))
		report(judgement, use->path, use->needed || !has_same_mode, then, now);
}

static bool leads_elsewhere(const struct judgement *judgement, const struct entry *use,
			    const struct entry *entry)
{
	return entry->type == ENTRY_LINK && !str_equal(use->target, entry->target) &&
	       !judgement->replay->record.relocated_to;
}

/* The night had something at this path. */
static void judge_known(struct judgement *judgement, const struct entry *use,
			const struct entry *entry)
{
	cleanup_free char *then = entry_describe(entry);
	cleanup_free char *now = entry_describe(use);

	if (use->role == ROLE_ABSENT) {
		bool was_output =
			use->written && ((entry->role == ROLE_UNKNOWN && !entry->needed) ||
					 entry->type == ENTRY_DIRECTORY);

		/* To make an output or a folder anew is no use of what was there. */
		if (was_missed(use) && !was_output)
			report(judgement, use->path, true, then, "missing")->was_lacking =
				entry->needed || complaints_name(&judgement->complaints, use->path);
	} else if (entry->role == ROLE_UNKNOWN) {
		report(judgement, use->path, use->needed, "not kept", entry->reason ?: "unknown");
	} else if (use->type != entry->type || leads_elsewhere(judgement, use, entry)) {
		report(judgement, use->path, true, then, now);
	} else if (entry->type == ENTRY_OTHER) {
		/* A pipe that was made anew has nobody at its other end. */
		report(judgement, use->path, true, "not kept",
		       layout_needs_placeholder(judgement->night, entry) ? "a new, empty pipe"
									 : "not a regular file");
	} else if (entry->type == ENTRY_FILE) {
		judge_known_file(judgement, use, entry, then, now);
	}
}

/* A rename sets a folder's ctime alone, while a new name in it sets the mtime too. */
static bool was_moved(const struct record *night, const char *folder)
{
	cleanup_free char *parent = path_dirname(folder);
	struct stat status;

	return lstat(folder, &status) == 0 && !stamp_predates_run(status.st_ctim, night) &&
	       timespec_to_ns(status.st_ctim) != timespec_to_ns(status.st_mtim) &&
	       lstat(parent, &status) == 0 && !stamp_predates_run(status.st_mtim, night);
}

/* An old file is not the night's if a folder above it was renamed into place. */
static void find_moved_folder(struct judgement *judgement, const char *path)
{
	cleanup_free char *folder = path_dirname(path);
	bool is_new;

	map_add(&judgement->moved_checked, folder, &is_new);
	/* The night's own workspace and what lies above it were there, whatever their times say. */
	if (!is_new || path_under(judgement->night->workspace, folder))
		return;
	if (was_moved(judgement->night, folder))
		report(judgement, folder, true, "not kept", "renamed since the run began");
	find_moved_folder(judgement, folder);
}

/* The replay found something at a path of which the manifest says nothing. */
static void judge_stranger(struct judgement *judgement, const struct entry *use)
{
	const struct record *night = judgement->night;
	struct stat status;

	if (use->type == ENTRY_OTHER || lstat(use->path, &status) < 0)
		return;
	if (use->type == ENTRY_DIRECTORY || stamp_predates_run(status.st_ctim, night)) {
		if (!use->system && (use->needed || use->type == ENTRY_LINK))
			find_moved_folder(judgement, use->path);
		return;
	}
	/* A file outside the workspace that each run updates, as a counter, is never as it was. */
	bool is_shared_state =
		!path_under(use->path, night->workspace) &&
		(use->written || !stamp_predates_run(status.st_ctim, &judgement->replay->record));

	if (!use->system || use->needed)
		report(judgement, use->path, !is_shared_state, "not kept",
		       "changed since the run began");
}

/* Whether a folder may have gained or lost names since the run. Its own changes do not count. */
static bool has_changed_names(const struct record *night, const char *folder)
{
	const struct entry *entry = manifest_find(&night->manifest, folder);
	struct stat status;

	if (lstat(folder, &status) < 0)
		return true;
	/* A shared folder such as /tmp never rests, so its time says nothing. */
	if (status.st_mode & S_ISVTX)
		return false;
	return timespec_to_ns(status.st_mtim) > MAX_OF(night->started_ns - 1, night->ended_ns) &&
	       !(entry && entry->mtime_ns == timespec_to_ns(status.st_mtim));
}

static size_t count_of(const struct map *counts, const char *key)
{
	const struct map_entry *entry = map_find(counts, key);

	return entry ? entry->index : 0;
}

/*
 * A program that tries one name in several folders, or many names in one, expects most to be
 * absent. That is how a shell searches PATH, and how make looks for RCS/ and for rules. A folder
 * in which a name was missed is judged by that name: the loader asks after both.
 */
static bool is_probe(const struct judgement *judgement, const char *path)
{
	cleanup_free char *folder = path_dirname(path);

	return count_of(&judgement->tried_names, path_basename(path)) > 1 ||
	       count_of(&judgement->missed_in, folder) > 2 ||
	       count_of(&judgement->missed_in, path) > 0;
}

/* The replay looked in vain for a path of which the manifest says nothing. */
static void judge_miss(struct judgement *judgement, const struct entry *use)
{
	const struct record *night = judgement->night;
	const char *home = env_get(&night->env, "HOME");
	const char *in_home = home ? path_under(use->path, home) : NULL;
	cleanup_free char *folder = path_dirname(use->path);

	if (use->written || use->system || night->traced || path_is_bookkeeping(night, use->path))
		return;
	while (!file_exists(folder) && !manifest_find(&night->manifest, folder))
		str_replace(&folder, path_dirname(folder));
	bool complained = complaints_name(&judgement->complaints, use->path);
	/* The manifest has an entry for each dotfile that the night's home folder had. */
	bool is_known_absent = in_home && in_home[0] == '.' && !path_under(folder, home)[0];

	if (complained || (!is_known_absent && !is_probe(judgement, use->path)))
		if (has_changed_names(night, folder))
			report(judgement, use->path, true, "not kept",
			       "missing from a folder that has changed")
				->was_lacking = complained;
}

/* The replay read the names in a folder. Those of a listed one are the night's, in the sandbox. */
static void judge_listing(struct judgement *judgement, const char *folder,
			  const struct entry *entry)
{
	const struct record *night = judgement->night;

	if (entry && entry->reason && !entry->system)
		report(judgement, folder, true, "not kept", entry->reason);
	else if (!(entry && entry->listed) && !night->traced &&
		 !path_is_system_for(night, folder) && has_changed_names(night, folder))
		report(judgement, folder, true, "a folder that was not kept",
		       "its names have changed");
}

/* Without a namespace, a path that climbs out of the fresh directory with ".." leads nowhere. */
static void judge_climb(struct judgement *judgement, const struct entry *use)
{
	const struct record *replayed = &judgement->replay->record;
	cleanup_free char *seen = xstrdup(replayed->relocated_to);
	cleanup_free char *meant = xstrdup(replayed->relocated_from);

	while (!path_under(use->path, seen)) {
		str_replace(&seen, path_dirname(seen));
		str_replace(&meant, path_dirname(meant));
	}
	cleanup_free char *path = str_equal(seen, "/") ? NULL : path_rebase(use->path, seen, meant);

	if (path && !path_under(path, replayed->relocated_from) && file_exists(path))
		report(judgement, path, true, "not kept", "out of reach without a namespace");
}

/* Whether the caller asked for today's version of the path, or named it in a changed value. */
static bool is_requested(const struct changes *changes, const struct record *night,
			 const char *path)
{
	cleanup_strv struct strv named = { 0 };

	if (changes->current)
		return true;
	/* A program may know where it was built, as by the RUNPATH that CMake gives it. */
	vec_foreach(map, &night->maps) {
		strv_push(&named, map->from);
		strv_push(&named, map->to);
	}
	vec_foreach(variable, &changes->env)
		strv_split(&named, variable->value ?: "", ":=, ");
	strv_foreach(word, &changes->argv)
		strv_split(&named, word, ":=, ");
	strv_foreach(word, &changes->added_arguments)
		strv_split(&named, word, ":=, ");
	strv_foreach(name, &named) {
		cleanup_free char *absolute = path_join(night->cwd, name);
		cleanup_free char *clean = path_normalize(absolute);

		if (path_under(path, clean))
			return true;
	}
	return false;
}

static void judge_use(struct judgement *judgement, const struct entry *use)
{
	const struct record *night = judgement->night;
	const struct entry *entry = manifest_find(&night->manifest, use->path);
	bool is_todays = is_requested(judgement->changes, night, use->path);

	/* What the replay overwrote without reading it cannot have mattered. */
	if (use->role == ROLE_OUTPUT)
		return;
	if (use->listed && !is_todays)
		judge_listing(judgement, use->path, entry);
	if (entry && entry_existed(entry)) {
		judge_known(judgement, use, entry);
	} else if (is_todays) {
		return;
	} else if (manifest_shows_absent(&night->manifest, use->path)) {
		cleanup_free char *now = entry_describe(use);

		if (now)
			report(judgement, use->path, use->type != ENTRY_DIRECTORY, NULL, now);
	} else if (was_missed(use)) {
		judge_miss(judgement, use);
		if (judgement->replay->record.relocated_to)
			judge_climb(judgement, use);
	} else if (use->role != ROLE_ABSENT) {
		judge_stranger(judgement, use);
	}
}

void file_drift_add(const struct record *original, const struct changes *changes,
		    const struct plan *plan, struct replay *replay)
{
	struct judgement judgement = { .night = &plan->record,
				       .changes = changes,
				       .replay = replay,
				       .complaints = complaints_of(original, &replay->record) };

	vec_foreach(use, &replay->used) {
		cleanup_free char *folder = path_dirname(use->path);

		if (!was_missed(use))
			continue;
		map_add(&judgement.tried_names, path_basename(use->path), NULL);
		map_add(&judgement.missed_in, folder, NULL)->index++;
	}
	vec_foreach(use, &replay->used) {
		struct map_entry *name = map_find(&judgement.tried_names, path_basename(use->path));

		if (name)
			name->index++;
	}
	vec_foreach(use, &replay->used)
		judge_use(&judgement, use);
	complaints_release(&judgement.complaints);
	map_release(&judgement.tried_names);
	map_release(&judgement.missed_in);
	map_release(&judgement.moved_checked);
}
