#include "replay/core/stale_build.h"

#include "analyze/logs/symbols/excerpt.h"
#include "base/clock.h"
#include "base/path.h"
#include "capture/git/git.h"
#include "replay/core/file_drift.h"

struct newest {
	char *path;
	int64_t mtime_ns;
};

static void consider(struct newest *newest, const char *path, int64_t mtime_ns)
{
	if (mtime_ns <= newest->mtime_ns)
		return;
	str_replace(&newest->path, xstrdup(path));
	newest->mtime_ns = mtime_ns;
}

/* A source that the replay looked at is up to date in it, as when make runs the test. */
static void consider_source(struct newest *newest, const char *path, const struct manifest *used)
{
	struct stat status;

	if (path_is_source(path) && !manifest_find(used, path) && stat(path, &status) == 0)
		consider(newest, path, timespec_to_ns(status.st_mtim));
}

/* Git knows the sources that `verify` has dropped, and the manifest those of another tree. */
static void find_newest_source(const struct record *night, const struct manifest *used,
			       struct newest *newest)
{
	cleanup_strv struct strv names = { 0 };

	vec_foreach(entry, &night->manifest)
		if (!entry->written &&
		    (entry_is_kept_file(entry) || path_under(entry->path, night->workspace)))
			consider_source(newest, entry->path, used);
	if (night->commit)
		git_list(night->workspace, TOOL_ARGV("ls-files", "-z"), &names);
	strv_foreach(name, &names) {
		cleanup_free char *path = path_join(night->workspace, name);

		consider_source(newest, path, used);
	}
}

char *stale_build_describe(const struct record *night, const struct manifest *used)
{
	struct newest built = { 0 };

	vec_foreach(use, used)
		if (use->needed && !use->system && !use->written && !path_is_source(use->path) &&
		    !path_is_bookkeeping(night, use->path))
			consider(&built, use->path, use->mtime_ns);
	if (!built.path)
		return NULL;
	cleanup_free char *built_path = built.path;
	struct newest source = { .mtime_ns = MAX_OF(built.mtime_ns, night->ended_ns) };

	find_newest_source(night, used, &source);
	if (!source.path)
		return NULL;
	cleanup_free char *source_path = source.path;
	cleanup_free char *shown_source = path_for_display(source_path);
	cleanup_free char *shown_built = path_for_display(built_path);

	return xasprintf("%s is newer than %s, so the build may be stale", shown_source,
			 shown_built);
}
