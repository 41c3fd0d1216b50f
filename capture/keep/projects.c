#include "capture/keep/projects.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/places.h"

#define LARGEST_MARKER (4 * MIB)

/* A file that stands at the top of a checkout or of a build folder. */
static const struct marker {
	const char *name;
	const char *before_sources; /* the text that the path of a build's source tree follows */
	const char *after_sources;  /* the characters that end that path */
} markers[] = {
	{ .name = ".git" },
	{ .name = ".hg" },
	{ .name = ".jj" },
	{ .name = ".svn" },
	{ .name = ".p4config" },
	{ .name = RECORD_CONFIG },
	{ "CMakeCache.txt", "\nCMAKE_HOME_DIRECTORY:INTERNAL=", "\r\n" },
	{ "meson-info/meson-info.json", "\"source\": \"", "\"" },
	{ "config.status", "\nsrcdir='", "'" },
};

/* A marker in a folder that others share, or that holds a user's settings, marks no project. */
static bool may_be_project(const struct record *record, const char *folder)
{
	cleanup_free char *home = path_resolve(env_get(&record->env, "HOME") ?: "/");
	const char *in_home = path_under(folder, home);
	struct stat status;

	return !path_under(home, folder) && !path_is_system_for(record, folder) &&
	       !(in_home && in_home[0] == '.' && !path_under(record->cwd, folder)) &&
	       stat(folder, &status) == 0 && S_ISDIR(status.st_mode) && !(status.st_mode & S_ISVTX);
}

static void add_sources(const struct record *record, const char *folder,
			const struct marker *marker, struct strv *projects)
{
	cleanup_free char *path = path_join(folder, marker->name);
	cleanup_buf struct buf text = { 0 };
	const char *start = file_read(path, LARGEST_MARKER, &text, NULL) < 0
				    ? NULL
				    : strstr(buf_str(&text), marker->before_sources);

	if (!start)
		return;
	start += strlen(marker->before_sources);
	cleanup_free char *written = xstrndup(start, strcspn(start, marker->after_sources));
	cleanup_free char *joined = path_join(folder, written);
	cleanup_free char *sources = path_resolve(joined);

	if (may_be_project(record, sources) && !strv_contains(projects, sources)) {
		strv_push(projects, sources);
		projects_find(record, sources, projects);
	}
}

void projects_find(const struct record *record, const char *folder, struct strv *projects)
{
	cleanup_free char *top = xstrdup(folder);

	for (; !str_equal(top, "/"); str_replace(&top, path_dirname(top))) {
		array_foreach(marker, markers) {
			cleanup_free char *path = path_join(top, marker->name);

			if (!file_exists(path) || !may_be_project(record, top))
				continue;
			strv_push_unique(projects, top);
			if (marker->before_sources)
				add_sources(record, top, marker, projects);
		}
	}
}
