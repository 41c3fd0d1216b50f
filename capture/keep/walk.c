/*
 * Listing folders, breadth first. Within a project the walk also climbs to a folder's parent, so it
 * covers the whole project in order of distance from the places that the run is known to use.
 */
#include "base/clock.h"
#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/collection.h"

#define MOST_NEARBY_NAMES 10000
/* A variable may name a whole installed tool. These are for each such folder, and for all. */
#define MOST_NAMES_OF_DISTANT_TREE 256
#define MOST_DISTANT_NAMES 1024

struct walk {
	struct collection *collection;
	struct map listed;
	size_t room; /* how many more names may be listed */
};

/* "/", "/tmp", the home folder and the like are named all the time, and are nobody's input. */
static bool is_too_wide(const struct collection *collection, const char *folder)
{
	cleanup_free char *home = path_resolve(env_get(&collection->record->env, "HOME") ?: "/");

	return !strchr(folder + 1, '/') || path_under(home, folder) ||
	       path_under(collection->record->workspace, folder);
}

static void enqueue(struct collection *collection, const struct entry *folder,
		    enum priority priority, size_t start)
{
	if (folder->type != ENTRY_DIRECTORY || folder->role != ROLE_INPUT || folder->listed)
		return;
	vec_push(&collection->folders, (struct queued_folder){ .path = xstrdup(folder->path),
							       .priority = priority,
							       .start = start });
}

static bool may_enter(const struct collection *collection, const struct entry *folder,
		      enum priority priority)
{
	return folder->type == ENTRY_DIRECTORY &&
	       !exclusion_reason(collection->record, folder, priority, 0);
}

void walk_enqueue(struct collection *collection, const struct entry *folder, enum priority priority)
{
	bool is_own = is_in_project(collection, folder->path);

	if (is_own)
		priority = MAX_OF(priority, PRIORITY_NEARBY);
	if (may_enter(collection, folder, priority) &&
	    (is_own || priority >= PRIORITY_REQUIRED || !is_too_wide(collection, folder->path)))
		enqueue(collection, folder, priority, collection->folders.count);
}

static void follow_link(struct collection *collection, const char *link, enum priority priority)
{
	cleanup_free char *real = realpath(link, NULL);

	if (!real || (priority < PRIORITY_INPUT && path_is_system_for(collection->record, real)))
		return;
	/* A link such as .netrc must not lend its target a more innocent name. */
	if (priority == PRIORITY_NEARBY && path_basename(link)[0] == '.')
		priority = PRIORITY_IDENTITY;
	const struct entry *target = visit_target(collection, link, priority);

	if (target && priority > PRIORITY_IDENTITY)
		walk_enqueue(collection, target,
			     priority == PRIORITY_NEARBY ? PRIORITY_DISTANT : priority);
}

/* Whether an option or argument names it, or a folder around it that is narrower than the run's. */
static bool is_named_input(const struct collection *collection, const char *path)
{
	const struct record *record = collection->record;

	vec_foreach(named, &collection->named) {
		cleanup_free char *real =
			named->by == NAMED_BY_VARIABLE ? NULL : path_resolve(named->path);

		if (real && path_under(path, real) && !path_under(record->cwd, real) &&
		    !path_under(record->dir, real))
			return true;
	}
	return false;
}

/* Returns whether the run made or replaced it. */
static bool visit_child(struct collection *collection, const struct queued_folder *folder,
			const char *path)
{
	struct entry *entry = visit(collection, path, folder->priority);
	bool is_written = entry->written;

	entry->needed |= folder->priority >= PRIORITY_REQUIRED;
	if (entry->type == ENTRY_LINK && entry->role == ROLE_INPUT) {
		if (folder->priority > PRIORITY_DISTANT &&
		    !path_is_excluded(collection->record, path))
			follow_link(collection, path, folder->priority);
	} else if (may_enter(collection, entry, folder->priority) &&
		   !name_is_version_control(path_basename(path))) {
		/* To a replay, a record is an empty folder, unless it is the test's input. */
		if (record_exists(path) && !is_named_input(collection, path))
			entry->listed = true;
		enqueue(collection, entry, folder->priority, folder->start);
	}
	return is_written;
}

static size_t room_for(const struct walk *walk, const struct queued_folder *folder)
{
	size_t listed = walk->collection->folders.items[folder->start].names;

	if (folder->priority == PRIORITY_DISTANT)
		return MIN_OF(walk->room, MOST_NAMES_OF_DISTANT_TREE - listed);
	/* One crowded folder must leave room for the others. */
	return folder->priority == PRIORITY_NEARBY ? (walk->room + 1) / 2 : SIZE_MAX;
}

static void list_folder(struct walk *walk, const struct queued_folder *folder)
{
	struct collection *collection = walk->collection;
	cleanup_strv struct strv names = { 0 };
	size_t room = room_for(walk, folder);
	bool is_whole = room > 0 && dir_list(folder->path, room, &names, NULL) == 0;
	bool has_new_name = false;

	walk->room -= MIN_OF(walk->room, names.count);
	collection->folders.items[folder->start].names += names.count;
	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(folder->path, name);

		if (!str_starts(name, ROOT_INDEX_PREFIX))
			has_new_name |= visit_child(collection, folder, path) ||
					path_under(collection->record->dir, path);
	}
	struct entry *entry = manifest_find(collection->manifest, folder->path);

	entry->listed = is_whole;
	/* Its names changed during the run and none is new, so one may have gone. */
	if (is_whole && !has_new_name &&
	    !stamp_predates_run(timespec_from_ns(entry->mtime_ns), collection->record) &&
	    !map_find(&collection->timeline.listed, folder->path))
		str_replace(&entry->reason, xstrdup("the run removed something from it"));
}

static void climb(struct collection *collection, const char *folder)
{
	cleanup_free char *parent = path_dirname(folder);
	const struct entry *known = manifest_find(collection->manifest, parent);

	if (!(known && known->listed) && is_in_project(collection, parent))
		walk_enqueue(collection, visit(collection, parent, PRIORITY_NEARBY),
			     PRIORITY_NEARBY);
}

static void walk_with_priority(struct walk *walk, enum priority priority)
{
	struct collection *collection = walk->collection;

	for (size_t i = 0; i < collection->folders.count; i++) {
		/* A copy, since listing it lengthens the queue. */
		struct queued_folder folder = collection->folders.items[i];
		bool is_new = false;

		if (folder.priority == priority)
			map_add(&walk->listed, folder.path, &is_new);
		if (!is_new)
			continue;
		if (!manifest_find(collection->manifest, folder.path)->listed)
			list_folder(walk, &folder);
		if (priority >= PRIORITY_NEARBY)
			climb(collection, folder.path);
	}
}

void walk_folders(struct collection *collection)
{
	struct walk walk = { .collection = collection };

	walk_with_priority(&walk, PRIORITY_INPUT);
	walk_with_priority(&walk, PRIORITY_REQUIRED);
	walk.room = MOST_NEARBY_NAMES;
	walk_with_priority(&walk, PRIORITY_NEARBY);
	walk.room = MOST_DISTANT_NAMES;
	walk_with_priority(&walk, PRIORITY_DISTANT);
	map_release(&walk.listed);
}
