#include "replay/experiments/verify/trim.h"

#include "base/path.h"
#include "base/text.h"
#include "capture/keep/content.h"
#include "replay/experiments/verify/sources.h"

struct trimming {
	const struct manifest *used;
	struct map debugging;	 /* see sources.h */
	struct map used_folders; /* the run asked for a name in these, or listed them */
	char *home;
};

static void find_used_folders(struct trimming *trimming)
{
	vec_foreach(use, trimming->used) {
		cleanup_free char *folder = path_dirname(use->path);
		bool is_new = true;

		if (use->listed)
			map_add(&trimming->used_folders, use->path, NULL);
		for (; is_new; str_replace(&folder, path_dirname(folder)))
			map_add(&trimming->used_folders, folder, &is_new);
	}
}

/* A path such as a/b/c/../../d needs folders and links that are not on the way to where it leads.
 */
static bool may_be_passed_through(const struct trimming *trimming, const struct entry *entry)
{
	cleanup_free char *parent = path_dirname(entry->path);
	cleanup_free char *grandparent = path_dirname(parent);

	return entry->role == ROLE_INPUT && entry->type != ENTRY_FILE &&
	       map_find(&trimming->used_folders, grandparent);
}

static bool is_wanted(const struct trimming *trimming, const struct entry *entry)
{
	return entry->needed || may_be_passed_through(trimming, entry) ||
	       manifest_find(trimming->used, entry->path) ||
	       map_find(&trimming->debugging, entry->path);
}

/*
 * Where the run looks, the manifest must still tell which names there were. So it must in the home
 * folder, where the drift of files takes a dotfile without an entry for one that the night lacked.
 */
static bool is_name_wanted(const struct trimming *trimming, const struct manifest *manifest,
			   const struct entry *entry)
{
	cleanup_free char *folder = path_dirname(entry->path);
	const struct entry *parent = manifest_find(manifest, folder);

	return str_equal(folder, trimming->home) ||
	       (parent && parent->listed && map_find(&trimming->used_folders, folder));
}

static bool was_name_seen(const struct trimming *trimming, const struct entry *entry)
{
	cleanup_free char *folder = path_dirname(entry->path);
	const struct entry *use = manifest_find(trimming->used, folder);

	return use && use->listed;
}

void trim_record(struct loaded_record *loaded, const struct manifest *used)
{
	struct manifest *manifest = &loaded->record.manifest;
	struct trimming trimming = {
		.used = used,
		.home = path_resolve(env_get(&loaded->record.env, "HOME") ?: "/"),
	};
	struct manifest trimmed = { 0 };
	cleanup_map struct map thinned = { 0 };

	find_debugging_files(loaded, used, &trimming.debugging);
	find_used_folders(&trimming);
	vec_foreach(entry, manifest) {
		cleanup_free char *folder = path_dirname(entry->path);

		if (is_wanted(&trimming, entry)) {
			manifest_put(&trimmed, entry);
		} else if (is_name_wanted(&trimming, manifest, entry)) {
			struct entry *named = manifest_put(&trimmed, entry);

			if (named->type == ENTRY_FILE && named->role == ROLE_INPUT)
				entry_leave_out(named, REASON_NOT_READ);
			named->name_only = named->type == ENTRY_FILE &&
					   named->role == ROLE_IDENTITY &&
					   was_name_seen(&trimming, named);
		} else {
			map_add(&thinned, folder, NULL);
		}
	}
	vec_foreach(entry, &trimmed)
		entry->listed = entry->listed && !map_find(&thinned, entry->path);
	manifest_release(manifest);
	*manifest = trimmed;
	map_release(&trimming.debugging);
	map_release(&trimming.used_folders);
	free(trimming.home);
}
