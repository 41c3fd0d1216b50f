#include "replay/sandbox/mount.h"

#include <fcntl.h>
#include <mntent.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/compat.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

char *mount_in_view(const char *path)
{
	return xasprintf("/..%s", path);
}

int mount_bind(const char *source, const char *target, bool read_only, struct error *err)
{
	cleanup_free char *point = mount_in_view(target);
	struct mount_attr attributes = { .attr_set = MOUNT_ATTR_RDONLY };

	if (mount(source, point, NULL, MS_BIND | MS_REC, NULL) < 0 ||
	    (read_only &&
	     mount_setattr(AT_FDCWD, point, AT_RECURSIVE, &attributes, sizeof(attributes)) < 0))
		return error_set(err, errno, "cannot mount %s at %s", source, target);
	return 0;
}

int mount_overlay(const char *lower, const char *upper, const char *work, const char *target,
		  struct error *err)
{
	const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
	cleanup_free char *point = mount_in_view(target);
	cleanup_fd int lower_fd = open(lower, flags);
	cleanup_fd int upper_fd = open(upper, flags);
	cleanup_fd int work_fd = open(work, flags);
	/*
	 * By descriptor, since a comma or a colon in a path would break the options. Without
	 * `volatile`, the end of every replay would sync the whole file system under OUT.
	 */
	cleanup_free char *options = xasprintf(
		"userxattr,volatile,lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d,workdir=/proc/self/fd/%d",
		lower_fd, upper_fd, work_fd);

	if (mount("overlay", point, "overlay", 0, options) < 0)
		return error_set(err, errno, "cannot mount an overlay at %s", target);
	return 0;
}

/* A child that has gone meanwhile, or cannot be reached, is left out. */
static void bind_again(const char *source, const char *target)
{
	cleanup_free char *point = mount_in_view(target);
	cleanup_free char *link = file_link_target(source);
	struct stat status;

	if (link ? symlink(link, point) == 0 : lstat(source, &status) < 0)
		return;
	if (!link && (S_ISDIR(status.st_mode) ? mkdir(point, 0755) : mknod(point, S_IFREG, 0)) == 0)
		mount_bind(source, target, false, NULL);
}

static int replace_by_tmpfs(const char *folder, struct error *err)
{
	cleanup_free char *point = mount_in_view(folder);
	cleanup_fd int fd = open(point, O_PATH | O_DIRECTORY | O_CLOEXEC);
	cleanup_free char *before = xasprintf("/proc/self/fd/%d", fd);
	cleanup_strv struct strv names = { 0 };
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return error_set(err, errno, "cannot open %s", folder);
	dir_list(before, SIZE_MAX, &names, NULL);
	cleanup_free char *options = xasprintf("mode=%o", (status.st_mode & 01777) | S_IRWXU);

	if (mount("tmpfs", point, "tmpfs", MS_NOSUID, options) < 0)
		return error_set(err, errno, "cannot mount a tmpfs at %s", folder);
	strv_foreach(name, &names) {
		cleanup_free char *source = path_join(before, name);
		cleanup_free char *target = path_join(folder, name);

		bind_again(source, target);
	}
	return 0;
}

int mount_make_point(const char *path, struct strv *made, struct error *err)
{
	cleanup_free char *point = mount_in_view(path);
	cleanup_free char *parent = path_dirname(path);

	if (file_is_directory(point) || str_equal(path, "/"))
		return 0;
	int r = mount_make_point(parent, made, err);

	/* Now that its parent is there, so may it be. */
	if (r < 0 || file_is_directory(point))
		return r;
	if (!strv_contains(made, parent)) {
		r = replace_by_tmpfs(parent, err);
		if (r < 0)
			return r;
		strv_push(made, parent);
	}
	/* A file or a dangling link may be in the way, and it is only our copy. */
	umount2(point, MNT_DETACH | UMOUNT_NOFOLLOW);
	unlink(point);
	if (mkdir(point, 0755) < 0)
		return error_set(err, errno, "cannot make a mount point for %s", path);
	strv_push(made, path);
	return 0;
}

void mount_list_points(struct strv *points)
{
	FILE *table = setmntent("/proc/self/mounts", "re");

	if (!table)
		return;
	for (const struct mntent *row; (row = getmntent(table));)
		strv_push(points, row->mnt_dir);
	endmntent(table);
}
