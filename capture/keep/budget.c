/* Which of the files that nothing names are kept, when the budget cannot hold them all. */
#include "base/path.h"
#include "base/text.h"
#include "capture/git/git.h"
#include "capture/keep/collection.h"

/* A file is small if this many of its size fit the budget. */
#define SMALL_FILES_IN_BUDGET 1024

/* What a round of keep_candidates may ask of a file. */
struct traits {
	bool is_small;
	bool is_library;
	bool is_not_in_git; /* or differs from what git has */
};

/*
 * Each round takes its files nearest first, and spends at most a share of the budget. The first
 * two see to it that a folder of large binaries leaves room for the scripts, fixtures and libraries
 * around it.
 */
static const struct round {
	enum priority priority;
	struct traits required;
	unsigned percent_of_budget;
} rounds[] = {
	{ PRIORITY_NEARBY, { .is_small = true }, 25 },
	{ PRIORITY_NEARBY, { .is_library = true }, 50 },
	{ PRIORITY_NEARBY, { .is_not_in_git = true }, 100 },
	{ PRIORITY_NEARBY, { 0 }, 100 },
	{ PRIORITY_DISTANT, { .is_small = true }, 10 },
	{ PRIORITY_DISTANT, { 0 }, 25 },
};

static bool has_traits(const struct collection *collection, const struct entry *entry,
		       const struct traits *required, const struct map *in_git)
{
	uint64_t small = collection->record->settings.budget / SMALL_FILES_IN_BUDGET;
	const char *name = path_basename(entry->path);

	return (!required->is_small || entry->size <= small) &&
	       (!required->is_library || str_ends(name, ".so") || strstr(name, ".so.")) &&
	       (!required->is_not_in_git || !map_find(in_git, entry->path));
}

/* Git is asked only if its answer matters, which is when the budget cannot hold every file. */
static void find_unchanged_in_git(const struct collection *collection, struct map *paths)
{
	const struct record *record = collection->record;
	cleanup_strv struct strv names = { 0 };
	uint64_t wanted = collection->spent;

	vec_foreach(file, &collection->candidates)
		wanted += file->priority == PRIORITY_NEARBY ? (uint64_t)file->status.st_size : 0;
	if (wanted <= record->settings.budget || !record->commit ||
	    collection->mode == COLLECT_IDENTITIES)
		return;
	git_list(record->workspace, TOOL_ARGV("ls-files", "-z"), &names);
	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(record->workspace, name);

		if (!strv_contains(&record->uncommitted, name))
			map_add(paths, path, NULL);
	}
}

void keep_candidates(struct collection *collection)
{
	cleanup_map struct map in_git = { 0 };

	find_unchanged_in_git(collection, &in_git);
	array_foreach(round, rounds) {
		uint64_t share =
			collection->record->settings.budget / 100 * round->percent_of_budget;
		uint64_t spent_before = collection->spent;

		vec_foreach(file, &collection->candidates) {
			const struct entry *entry = &collection->manifest->items[file->entry];
			bool fits = round->percent_of_budget == 100 ||
				    collection->spent - spent_before + entry->size <= share;

			if (file->is_decided || file->priority != round->priority || !fits ||
			    !has_traits(collection, entry, &round->required, &in_git))
				continue;
			file->is_decided = true;
			/* A later visit with a higher priority has decided for itself. */
			if (map_find(&collection->visited, entry->path)->index == file->priority)
				keep_in_place(collection, file);
		}
	}
}
