#include "replay/experiments/coverage/replay_files.h"

#include "base/clock.h"
#include "base/path.h"

char *replay_files_recorded_path(const struct replay_files *files, const char *seen)
{
	const struct record *replay = files->replay;
	char *path = replay->relocated_to
			     ? path_rebase(seen, replay->relocated_to, replay->relocated_from)
			     : NULL;

	return path ?: xstrdup(seen);
}

char *replay_files_made(const struct replay_files *files, const char *path)
{
	cleanup_free char *work = record_path(files->replay, "work");
	cleanup_free char *made = path_rebase(path, files->original->cwd ?: "/", work);
	struct stat status;

	if (!made || stat(made, &status) < 0 ||
	    timespec_to_ns(status.st_mtim) < files->replay->started_ns)
		return NULL;
	return take_ptr(made);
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
