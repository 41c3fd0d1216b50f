#include "base/dir.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/compat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/temporary.h"
#include "base/text.h"

#define MOST_REMOVAL_PASSES 16

static bool is_dots(const char *name)
{
	return str_equal(name, ".") || str_equal(name, "..");
}

int dir_create(const char *path, struct error *err)
{
	int r = mkdir(path, 0777);

	if (r < 0 && errno == ENOENT && strchr(path, '/')) {
		r = dir_create_parent(path, err);
		if (r < 0)
			return r;
		r = mkdir(path, 0777);
	}
	int code = errno;

	if (r < 0 && !file_is_directory(path))
		return error_set(err, code == EEXIST ? ENOTDIR : code, "cannot create %s", path);
	return 0;
}

int dir_create_parent(const char *path, struct error *err)
{
	cleanup_free char *parent = path_dirname(path);

	return dir_create(parent, err);
}

int dir_create_temporary(const char *prefix, char **ret_path, struct error *err)
{
	const char *chosen = getenv("TMPDIR");
	const char *parent = chosen && file_is_directory(chosen) ? chosen : "/tmp";
	cleanup_free char *stem = xasprintf("%s.", prefix);
	int r = temporary_create_folder(parent, stem, ret_path);

	return r < 0 ? error_set(err, -r, "cannot create a folder in %s (set TMPDIR)", parent) : 0;
}

int dir_list(const char *path, size_t limit, struct strv *names, struct error *err)
{
	DIR *dir = opendir(path);
	size_t count = 0;
	int code = 0;

	if (!dir)
		return error_set(err, errno, "cannot list %s", path);
	while (!code) {
		errno = 0;
		const struct dirent *entry = readdir(dir);

		if (!entry) {
			code = errno;
			break;
		}
		if (is_dots(entry->d_name))
			continue;
		if (count++ == limit)
			code = E2BIG;
		else
			strv_push(names, entry->d_name);
	}
	closedir(dir);
	strv_sort(names);
	return code ? error_set(err, code, "cannot list %s", path) : 0;
}

static int remove_at(int parent, const char *name);

/* Goes on after a failure, and returns the first. */
static int remove_children(int fd)
{
	_Alignas(struct dirent) char entries[2 * KIB];
	ssize_t got;
	int r = 0;

	while ((got = getdents64(fd, entries, sizeof(entries))) > 0) {
		for (ssize_t at = 0; at < got;) {
			const struct dirent *entry = (const struct dirent *)(entries + at);
			int removed = is_dots(entry->d_name) ? 0 : remove_at(fd, entry->d_name);

			r = r < 0 ? r : removed;
			at += entry->d_reclen;
		}
	}
	return r == 0 && got < 0 ? -errno : r;
}

static int remove_at(int parent, const char *name)
{
	struct stat status;

	if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
		return 0;
	int code = errno;

	if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(status.st_mode))
		return -code;
	/* Some network file systems skip entries in a folder that shrinks while it is read. */
	for (int pass = 0; unlinkat(parent, name, AT_REMOVEDIR) < 0; pass++) {
		/* A mount point fails with EBUSY, before anything inside it is touched. */
		if (errno == EBUSY || pass == MOST_REMOVAL_PASSES)
			return -errno;
		if ((status.st_mode & S_IRWXU) != S_IRWXU)
			fchmodat(parent, name, status.st_mode | S_IRWXU, 0);
		cleanup_fd int fd =
			openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		int r = fd < 0 ? -errno : remove_children(fd);

		if (r < 0)
			return r;
	}
	return 0;
}

int tree_remove(const char *path, struct error *err)
{
	int r = remove_at(AT_FDCWD, path);

	return r < 0 && err ? error_set(err, -r, "cannot remove %s", path) : r;
}

static int copy_directory(const char *from, const char *to, struct error *err)
{
	cleanup_strv struct strv names = { 0 };

	if (mkdir(to, 0700) < 0)
		return error_set(err, errno, "cannot create %s", to);
	int r = dir_list(from, SIZE_MAX, &names, err);

	for (size_t i = 0; r == 0 && i < names.count; i++) {
		cleanup_free char *source = path_join(from, names.items[i]);
		cleanup_free char *target = path_join(to, names.items[i]);

		r = tree_copy(source, target, err);
	}
	return r;
}

int tree_copy(const char *from, const char *to, struct error *err)
{
	struct stat status;

	if (lstat(from, &status) < 0)
		return error_set(err, errno, "cannot read %s", from);
	if (S_ISLNK(status.st_mode)) {
		cleanup_free char *target = file_link_target(from);

		if (!target || symlink(target, to) < 0)
			return error_set(err, errno, "cannot copy the link %s", from);
		return 0;
	}
	if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
		return 0;
	int r = S_ISDIR(status.st_mode) ? copy_directory(from, to, err)
					: file_copy(from, to, 0600, err);

	if (r < 0)
		return r;
	chmod(to, status.st_mode & 0777);
	utimensat(AT_FDCWD, to, (struct timespec[]){ status.st_atim, status.st_mtim }, 0);
	return 0;
}

int tree_move(const char *from, const char *to, struct error *err)
{
	if (rename(from, to) == 0)
		return 0;
	if (errno != EXDEV)
		return error_set(err, errno, "cannot move %s to %s", from, to);
	int r = tree_copy(from, to, err);

	return r < 0 ? r : tree_remove(from, err);
}

void tree_discard(char **path)
{
	if (*path) {
		tree_remove(*path, NULL);
		temporary_forget(*path);
	}
	str_replace(path, NULL);
}
