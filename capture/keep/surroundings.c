/* The places outside any project on which a test often depends. Declared in find.h. */
#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/find.h"

#define MOST_NAMES_READ 4096
#define MOST_NAMES_NOTED 256

static const struct place {
	const char *variable; /* the folder lies under the one that this names; or NULL */
	const char *folder;
	const char *prefix; /* of the names that count */
	bool follows_links; /* dotfiles are often links into a repository */
} places[] = {
	{ "HOME", "", ".", .follows_links = true },
	{ "HOME", ".config", "", .follows_links = true },
	{ "HOME", ".config/git", "", .follows_links = true },
	{ "XDG_CONFIG_HOME", "", "", .follows_links = true },
	{ "TMPDIR", "", "" },
	{ NULL, "/tmp", "" },
	{ NULL, "/var/tmp", "" },
};

struct dated_path {
	char *path;
	int64_t changed_ns;
};

/* The folder that a variable names, without links; NULL if it names none. */
static char *folder_in_variable(const struct record *record, const char *name)
{
	const char *path = env_get(&record->env, name);

	return path && path[0] == '/' && file_is_directory(path) ? path_resolve(path) : NULL;
}

void find_job_folders(const struct collection *collection, struct strv *paths)
{
	static const char *const names[] = { "TMPDIR", "TMP", "TEMP", "HOME", "XDG_RUNTIME_DIR" };

	array_foreach(name, names) {
		cleanup_free char *folder = folder_in_variable(collection->record, *name);

		if (folder && access(folder, W_OK) == 0)
			strv_push(paths, folder);
	}
}

static int newest_first(const void *left, const void *right)
{
	const struct dated_path *a = left;
	const struct dated_path *b = right;

	return (a->changed_ns < b->changed_ns) - (a->changed_ns > b->changed_ns);
}

/* In a crowded folder the newest names count, such as what the test before this one left behind. */
static void add_names(const struct collection *collection, const struct place *place,
		      const char *folder, struct strv *paths)
{
	const struct record *record = collection->record;
	cleanup_strv struct strv names = { 0 };
	struct {
		VEC_OF(struct dated_path);
	} found = { 0 };
	struct stat status;

	dir_list(folder, MOST_NAMES_READ, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(folder, name);

		if (str_starts(name, place->prefix) && !path_under(record->dir, path) &&
		    !path_under(record->cwd, path) &&
		    timeline_origin(&collection->timeline, path, &status) == ORIGIN_BEFORE &&
		    (place->follows_links || !S_ISLNK(status.st_mode)))
			vec_push(&found, (struct dated_path){ take_ptr(path),
							      timespec_to_ns(status.st_ctim) });
	}
	vec_sort(&found, newest_first);
	for (size_t i = 0; i < found.count; i++) {
		if (i < MOST_NAMES_NOTED)
			strv_push(paths, found.items[i].path);
		free(found.items[i].path);
	}
	vec_release(&found);
}

void find_surroundings(const struct collection *collection, struct strv *paths)
{
	cleanup_strv struct strv seen = { 0 };

	/* A traced run has shown which of them it used. */
	if (collection->record->traced)
		return;
	array_foreach(place, places) {
		cleanup_free char *top =
			place->variable ? folder_in_variable(collection->record, place->variable)
					: xstrdup("/");
		cleanup_free char *joined = top ? path_join(top, place->folder) : NULL;
		cleanup_free char *folder = joined ? realpath(joined, NULL) : NULL;

		if (!folder || strv_contains(&seen, folder))
			continue;
		strv_push(&seen, folder);
		add_names(collection, place, folder, paths);
	}
}
