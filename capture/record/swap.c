#include "capture/record/swap.h"

#include <sys/file.h>

#include "base/compat.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "capture/record/record.h"

/* The copy is HOLDER/new/NAME. Where folders cannot be exchanged, the record goes to HOLDER/old. */
#define HOLDER ".refail-swap"

static int lock_folder(const char *folder)
{
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		flock(fd, LOCK_EX);
	return fd;
}

/* The old record is moved aside only once the copy is whole, so the copy can take its place. */
static int clear_holder(const char *parent, struct error *err)
{
	cleanup_free char *holder = path_join(parent, HOLDER);
	cleanup_free char *copies = path_join(holder, "new");
	cleanup_free char *old = path_join(holder, "old");
	cleanup_strv struct strv names = { 0 };

	if (file_exists(old))
		dir_list(copies, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *copy = path_join(copies, name);
		cleanup_free char *dir = path_join(parent, name);

		if (rename(copy, dir) < 0)
			return error_set(err, errno, "cannot move %s back to %s", copy, dir);
	}
	return tree_remove(holder, err);
}

int swap_begin(const char *dir, struct swap *ret, struct error *err)
{
	cleanup_free char *parent = path_dirname(dir);

	*ret = (struct swap){ .dir = xstrdup(dir),
			      .holder = path_join(parent, HOLDER),
			      .lock = lock_folder(parent) };
	ret->copy = xasprintf("%s/new/%s", ret->holder, path_basename(dir));
	int r = clear_holder(parent, err);

	if (r == 0 && mkdir(ret->holder, 0700) < 0)
		return error_set(err, errno, "cannot write to %s", parent);
	return r < 0 ? r : dir_create_parent(ret->copy, err);
}

int swap_commit(struct swap *swap, struct error *err)
{
	cleanup_free char *parent = path_dirname(swap->dir);
	cleanup_free char *old = path_join(swap->holder, "old");

	/* NFS has no exchange. */
	if (renameat2(AT_FDCWD, swap->copy, AT_FDCWD, swap->dir, RENAME_EXCHANGE) < 0 &&
	    rename(swap->dir, old) < 0)
		return error_set(err, errno, "cannot replace %s", swap->dir);
	return clear_holder(parent, err);
}

void swap_release(struct swap *swap)
{
	if (!swap->dir)
		return;
	cleanup_free char *parent = path_dirname(swap->dir);

	clear_holder(parent, NULL);
	fd_close(&swap->lock);
	free(swap->dir);
	free(swap->holder);
	free(swap->copy);
	*swap = (struct swap){ 0 };
}

static int recover_in(const char *folder, struct error *err)
{
	cleanup_free char *holder = path_join(folder, HOLDER);
	struct stat status;

	/* Another user's holder could have anything in it. */
	if (lstat(holder, &status) < 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
		return 0;
	int lock = lock_folder(folder);
	int r = clear_holder(folder, err);

	fd_close(&lock);
	return r;
}

static int recover_below(const char *folder, struct error *err)
{
	cleanup_strv struct strv names = { 0 };
	int r = recover_in(folder, err);

	dir_list(folder, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *child = path_join(folder, name);
		struct stat status;

		if (r == 0 && name[0] != '.' && lstat(child, &status) == 0 &&
		    S_ISDIR(status.st_mode) && !record_exists(child))
			r = recover_below(child, err);
	}
	return r;
}

int swap_recover(const char *path, struct error *err)
{
	cleanup_free char *resolved = path_resolve(path);
	cleanup_free char *parent = path_dirname(resolved);
	int r = recover_in(parent, err);

	return r < 0 || record_exists(resolved) ? r : recover_below(resolved, err);
}
