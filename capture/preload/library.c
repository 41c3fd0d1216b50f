#include "capture/preload/library.h"

#include <sys/statvfs.h>

#include "base/file.h"
#include "base/path.h"
#include "base/temporary.h"

/* LD_PRELOAD has no way to quote its separators. */
static bool can_preload_from(const char *dir)
{
	struct statvfs disk;

	return dir && dir[0] == '/' && !strpbrk(dir, " :$") && statvfs(dir, &disk) == 0 &&
	       !(disk.f_flag & ST_NOEXEC);
}

int library_install(const struct library *library, const char *wanted, const char *prefix,
		    char **ret_dir, struct error *err)
{
	const char *parents[] = { wanted, getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };

	array_foreach(parent, parents) {
		if (!can_preload_from(*parent) ||
		    temporary_create_folder(*parent, prefix, ret_dir) < 0)
			continue;
		cleanup_free char *path = path_join(*ret_dir, library->name);

		return file_write(path, library->start,
				  (uintptr_t)library->end - (uintptr_t)library->start, err);
	}
	return error_say(err, EACCES,
			 "no temporary folder can hold %s; set TMPDIR to a writable one without "
			 "blanks that is not mounted noexec",
			 library->name);
}

static void prepend_to_list(struct strv *env, const char *name, const char *item)
{
	const char *old = env_get(env, name);
	cleanup_free char *list = old && *old ? xasprintf("%s:%s", item, old) : xstrdup(item);

	env_set(env, name, list);
}

void library_preload(const struct library *library, const char *dir, struct strv *env)
{
	cleanup_free char *path = path_join(dir, library->name);

	prepend_to_list(env, "LD_PRELOAD", path);
	prepend_to_list(env, "ASAN_OPTIONS", ASAN_ALLOW_PRELOAD);
}
