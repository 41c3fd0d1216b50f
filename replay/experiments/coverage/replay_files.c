#include "replay/experiments/coverage/replay_files.h"

#include "base/file.h"
#include "base/path.h"
#include "replay/sandbox/sandbox.h"

char *replay_files_recorded_path(const struct replay_files *files, const char *seen)
{
	const struct record *replay = files->replay;
	char *path = replay->relocated_to
			     ? path_rebase(seen, replay->relocated_to, replay->relocated_from)
			     : NULL;

	return path ?: xstrdup(seen);
}

/* OUT/work is the working directory, OUT/root some folder above it, and OUT/elsewhere is "/". */
char *replay_files_left(const struct replay_files *files, const char *path)
{
	cleanup_free char *base = xstrdup(files->original->cwd ?: "/");
	cleanup_free char *elsewhere =
		xasprintf("%s/" SANDBOX_ELSEWHERE "%s", files->replay->dir, path);

	if (file_exists(elsewhere))
		return take_ptr(elsewhere);
	for (const char *tree = "work";; tree = "root") {
		cleanup_free char *top = record_path(files->replay, tree);
		cleanup_free char *left = path_rebase(path, base, top);

		if (left && file_exists(left))
			return take_ptr(left);
		if (strlen(base) <= 1)
			return NULL;
		str_replace(&base, path_dirname(base));
	}
}

char *replay_files_made(const struct replay_files *files, const char *path)
{
	cleanup_free char *left = replay_files_left(files, path);
	struct stat status;

	if (!left || stat(left, &status) < 0 || stamp_predates_run(status.st_mtim, files->replay))
		return NULL;
	return take_ptr(left);
}

char *replay_files_find(const struct replay_files *files, const char *path)
{
	const struct entry *entry = manifest_find(&files->original->manifest, path);
	char *made = replay_files_made(files, path);

	if (made)
		return made;
	if (!files->current && entry && entry_is_kept_file(entry))
		return record_kept_path(files->original, entry);
	return xstrdup(path);
}
