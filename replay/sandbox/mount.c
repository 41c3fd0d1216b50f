#include "replay/sandbox/mount.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/statvfs.h>

#include "base/compat.h"
#include "base/path.h"

static const struct flag {
	const char *option;
	unsigned long in_status;
	unsigned long value;
} known_flags[] = {
	{ "ro", ST_RDONLY, MS_RDONLY },
	{ "nosuid", ST_NOSUID, MS_NOSUID },
	{ "nodev", ST_NODEV, MS_NODEV },
	{ "noexec", ST_NOEXEC, MS_NOEXEC },
};

void mount_table_read(struct mount_table *table)
{
	FILE *file = setmntent("/proc/self/mounts", "re");

	mount_table_release(table);
	if (!file)
		return;
	for (const struct mntent *row; (row = getmntent(file));) {
		struct mount_point point = { .path = xstrdup(row->mnt_dir) };
		cleanup_strv struct strv options = { 0 };

		strv_split(&options, row->mnt_opts, ",");
		array_foreach(flag, known_flags)
			point.flags |= strv_contains(&options, flag->option) ? flag->value : 0;
		vec_push(table, point);
	}
	endmntent(file);
}

void mount_table_release(struct mount_table *table)
{
	vec_foreach(point, table)
		free(point->path);
	vec_release(table);
}

char *mount_in_view(const char *path)
{
	return xasprintf("/..%s", path);
}

bool mount_lstat(const char *path, struct stat *ret)
{
	cleanup_free char *seen = mount_in_view(path);

	return lstat(seen, ret) == 0;
}

char *mount_hold_folder(const char *path, int *ret_fd)
{
	cleanup_free char *seen = mount_in_view(path);

	*ret_fd = open(seen, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return xasprintf("/proc/self/fd/%d", *ret_fd);
}

int mount_bind(const char *source, const char *target, struct error *err)
{
	cleanup_free char *point = mount_in_view(target);

	if (mount(source, point, NULL, MS_BIND | MS_REC, NULL) < 0)
		return error_set(err, errno, "cannot mount at %s", target);
	return 0;
}

int mount_overlay(const char *lower, const char *upper, const char *work, const char *target,
		  unsigned long flags, struct error *err)
{
	const int open_flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
	cleanup_free char *point = mount_in_view(target);
	cleanup_fd int lower_fd = open(lower, open_flags);
	cleanup_fd int upper_fd = open(upper, open_flags);
	cleanup_fd int work_fd = open(work, open_flags);
	/*
	 * By descriptor, since a comma or a colon in a path would break the options. Without
	 * `volatile`, the end of every replay would sync the whole file system under OUT.
	 */
	cleanup_free char *options = xasprintf(
		"userxattr,volatile,index=off,lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d,workdir=/proc/self/fd/%d",
		lower_fd, upper_fd, work_fd);

	if (mount("overlay", point, "overlay", flags, options) < 0)
		return error_set(err, errno, "cannot mount an overlay at %s", target);
	return 0;
}

int mount_set_flags(const char *target, unsigned long flags, struct error *err)
{
	cleanup_free char *point = mount_in_view(target);

	if (mount(NULL, point, NULL, MS_REMOUNT | MS_BIND | flags, NULL) < 0)
		return error_set(err, errno, "cannot change the mount at %s", target);
	return 0;
}

unsigned long mount_flags_of(const char *path)
{
	struct statvfs status;
	unsigned long flags = 0;

	if (statvfs(path, &status) < 0)
		return 0;
	array_foreach(flag, known_flags)
		flags |= status.f_flag & flag->in_status ? flag->value : 0;
	return flags;
}

/* The kernel never renames ".", but it compares the two mounts before it refuses. */
bool mount_lies_between(const char *folder, const char *other)
{
	cleanup_free char *from = path_join(folder, ".");
	cleanup_free char *to = path_join(other, ".");

	return rename(from, to) < 0 && errno == EXDEV;
}
