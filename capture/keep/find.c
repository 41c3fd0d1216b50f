#include "capture/keep/find.h"

#include <glob.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/program.h"

#define MOST_WORDS_SOUGHT_IN_PATH 100
#define MOST_MODULES 500

/* For a path that does not exist: the first name on the way to it that does not. */
static char *first_missing(const char *path)
{
	char *missing = path_resolve(path);
	cleanup_free char *parent = path_dirname(missing);

	while (!file_exists(parent)) {
		str_replace(&missing, take_ptr(parent));
		parent = path_dirname(missing);
	}
	return missing;
}

/* A path that was missing must stay missing in a replay, whatever the morning brings. */
static void add_missing(const struct collection *collection, const struct named_path *named,
			struct strv *paths)
{
	cleanup_free char *missing = first_missing(named->path);
	cleanup_free char *folder = path_dirname(missing);
	cleanup_free char *named_folder = path_dirname(named->path);

	if (str_equal(folder, "/") || !file_is_directory(folder))
		return;
	if (file_is_directory(named_folder))
		strv_push(paths, named->path);
	else if (named->by != NAMED_BY_VARIABLE && !path_is_system_for(collection->record, missing))
		strv_push(paths, missing);
}

static void find_named(const struct collection *collection, enum naming by, struct strv *paths)
{
	vec_foreach(named, &collection->named) {
		cleanup_free char *real = named->by == by ? path_resolve(named->path) : NULL;

		if (real && (file_exists(named->path) || find_held(collection, real)))
			strv_push(paths, named->path);
		else if (real && named->has_slash)
			add_missing(collection, named, paths);
	}
}

void find_inputs(const struct collection *collection, struct strv *paths)
{
	find_named(collection, NAMED_BY_OPTION, paths);
}

void find_arguments(const struct collection *collection, struct strv *paths)
{
	find_named(collection, NAMED_BY_ARGUMENT, paths);
}

void find_variables(const struct collection *collection, struct strv *paths)
{
	find_named(collection, NAMED_BY_VARIABLE, paths);
}

void find_configured(const struct collection *collection, struct strv *paths)
{
	strv_foreach(pattern, &collection->record->settings.keeps) {
		glob_t found = { 0 };

		if (glob(pattern, 0, NULL, &found) == 0)
			strv_extend_array(paths, found.gl_pathv);
		globfree(&found);
	}
}

static void add_program(const char *path, struct strv *paths)
{
	static const char *const libtool_prefixes[] = { ".libs/", ".libs/lt-" };
	cleanup_free char *folder = path_dirname(path);

	strv_push(paths, path);
	array_foreach(prefix, libtool_prefixes) {
		cleanup_free char *wrapped =
			xasprintf("%s/%s%s", folder, *prefix, path_basename(path));

		if (file_is_regular(wrapped))
			strv_push(paths, wrapped);
	}
}

void find_programs(const struct collection *collection, struct strv *paths)
{
	const struct record *record = collection->record;
	cleanup_strv struct strv words = { 0 };

	if (record->program.path)
		add_program(record->program.path, paths);
	vec_foreach(named, &collection->named)
		if (named->by == NAMED_BY_ARGUMENT && file_is_regular(named->path) &&
		    access(named->path, X_OK) == 0)
			add_program(named->path, paths);
	for (size_t i = 1; i < record->argv.count; i++)
		strv_split(&words, record->argv.items[i], WORD_SEPARATORS);
	for (size_t i = 0; i < MIN_OF(words.count, MOST_WORDS_SOUGHT_IN_PATH); i++) {
		cleanup_free char *found =
			strpbrk(words.items[i], "/$") || words.items[i][0] == '-'
				? NULL
				: program_find(words.items[i], &record->env, record->cwd);

		if (found && !path_is_system_for(record, found))
			add_program(found, paths);
	}
}

/* What other processes write, such as a shared log or a cache, is not this run's to describe. */
static bool predates_run(const struct collection *collection, const char *path, struct stat *status)
{
	return timeline_origin(&collection->timeline, path, status) == ORIGIN_BEFORE;
}

static void find_sampled_code(const struct collection *collection, bool in_project,
			      struct strv *paths)
{
	struct stat status;

	strv_foreach(path, &collection->snapshot->sampled.code)
		if (is_in_project(collection, path) == in_project &&
		    predates_run(collection, path, &status) && S_ISREG(status.st_mode))
			strv_push(paths, path);
}

void find_sampled_own_code(const struct collection *collection, struct strv *paths)
{
	find_sampled_code(collection, true, paths);
}

void find_sampled_tools(const struct collection *collection, struct strv *paths)
{
	find_sampled_code(collection, false, paths);
}

void find_sampled_data(const struct collection *collection, struct strv *paths)
{
	struct stat status;

	strv_foreach(path, &collection->snapshot->sampled.data) {
		cleanup_free char *real = realpath(path, NULL);

		if (real && predates_run(collection, real, &status) &&
		    (S_ISREG(status.st_mode) || is_in_project(collection, real)))
			strv_push(paths, path);
	}
}

void find_working_directory(const struct collection *collection, struct strv *paths)
{
	const struct record *record = collection->record;
	const char *typed = env_get(&record->env, "PWD");
	cleanup_free char *real = typed && typed[0] == '/' ? path_resolve(typed) : NULL;

	/* A shell that came here through a link goes on using that path. */
	strv_push(paths, str_equal(real, record->cwd) ? typed : record->cwd);
}

static bool is_needed_file(const struct entry *entry)
{
	return entry->needed && entry->type == ENTRY_FILE && entry_existed(entry) && !entry->system;
}

void find_project_folders(const struct collection *collection, struct strv *paths)
{
	vec_foreach(entry, collection->manifest) {
		cleanup_free char *folder = path_dirname(entry->path);

		if (is_needed_file(entry) && is_in_project(collection, folder) &&
		    !(paths->count > 0 && str_equal(folder, paths->items[paths->count - 1])))
			strv_push(paths, folder);
	}
	strv_foreach(project, &collection->projects)
		if (!path_under(collection->record->cwd, project))
			strv_push(paths, project);
}

static void add_modules_beside(const char *script, struct strv *paths)
{
	static const char *const endings[] = { ".py",  ".tcl", ".pl", ".rb",
					       ".lua", ".sh",  ".mk", NULL };
	const char *ending = strrchr(script, '.');
	cleanup_free char *folder = path_dirname(script);
	cleanup_strv struct strv names = { 0 };
	struct stat status;

	/* In a shared folder such as /tmp, they are other people's. */
	if (!ending || !str_in(ending, endings) || stat(folder, &status) < 0 ||
	    (status.st_mode & S_ISVTX))
		return;
	dir_list(folder, MOST_MODULES, &names, NULL);
	strv_foreach(name, &names)
		if (str_ends(name, ending))
			strv_push_owned(paths, path_join(folder, name));
}

void find_script_modules(const struct collection *collection, struct strv *paths)
{
	vec_foreach(entry, collection->manifest)
		if (is_needed_file(entry) && !collection->record->traced &&
		    !is_in_project(collection, entry->path))
			add_modules_beside(entry->path, paths);
}
