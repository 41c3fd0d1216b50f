#include "capture/keep/snapshot.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/content.h"
#include "capture/keep/exclusions.h"
#include "capture/keep/places.h"

/* Farther folders, and crowded ones, are judged after the run by the birth times of their files. */
#define MOST_LISTED_FOLDERS 4
#define LISTING_BYTES (8 * KIB)

#define LARGEST_HELD MIB
#define MOST_HELD_BYTES (4 * MIB)
#define MOST_HELD_FILES 256
#define MOST_HELD_OPEN 8
/* A file is held open only where there is room for this many more like it. */
#define LEAST_SPARE_COPIES 100

/* One read of the folder: a listing that needs a second is too long to be worth its time. */
static void list_folder(struct snapshot *snapshot, const char *path, struct strv *queue)
{
	cleanup_fd int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[LISTING_BYTES];
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || (size_t)status.st_size > LISTING_BYTES)
		return;
	ssize_t got = getdents64(fd, entries, sizeof(entries));

	if (got < 0 || (size_t)got + sizeof(struct dirent64) > sizeof(entries))
		return;
	buf_add(&snapshot->listing, path, strlen(path) + 1);
	for (ssize_t at = 0; at < got;) {
		const struct dirent64 *entry = (const struct dirent64 *)(entries + at);

		at += entry->d_reclen;
		if (str_equal(entry->d_name, ".") || str_equal(entry->d_name, ".."))
			continue;
		buf_add(&snapshot->listing, entry->d_name, strlen(entry->d_name) + 1);
		if (entry->d_type == DT_DIR && entry->d_name[0] != '.' &&
		    queue->count < MOST_LISTED_FOLDERS)
			strv_push_owned(queue, path_join(path, entry->d_name));
	}
	buf_add_char(&snapshot->listing, '\0');
}

static void list_nearest_folders(struct snapshot *snapshot)
{
	cleanup_strv struct strv queue = { 0 };

	strv_push(&queue, snapshot->record->cwd);
	for (size_t i = 0; i < queue.count; i++)
		if (!path_is_system_for(snapshot->record, queue.items[i]) &&
		    (i == 0 || !path_under(snapshot->record->dir, queue.items[i])))
			list_folder(snapshot, queue.items[i], &queue);
}

static bool may_hold(const struct record *record, const char *path, enum priority priority)
{
	return priority == PRIORITY_INPUT ||
	       (!path_is_system_for(record, path) && !path_is_excluded(record, path));
}

/* The "mnt_id:" line tells apart two mounts of one file system, which st_dev does not. */
static long mount_of(int fd)
{
	cleanup_free char *path = xasprintf("/proc/self/fdinfo/%d", fd);
	cleanup_buf struct buf info = { 0 };

	file_read(path, 64 * KIB, &info, NULL);
	const char *line = strstr(buf_str(&info), "mnt_id:");

	return line ? strtol(line + strlen("mnt_id:"), NULL, 10) : -1;
}

/*
 * An open file keeps its blocks after rm, and its mount busy. On NFS and FUSE it even keeps a name,
 * so that its folder cannot be removed. The mount that the test starts in is busy anyway.
 */
static bool can_stay_open_unnoticed(int fd, size_t size)
{
	cleanup_fd int cwd = open(".", O_PATH | O_CLOEXEC);
	struct statfs disk;

	return fstatfs(fd, &disk) == 0 && disk.f_type != NFS_SUPER_MAGIC &&
	       disk.f_type != FUSE_SUPER_MAGIC &&
	       (uint64_t)disk.f_bavail * (uint64_t)disk.f_bsize / LEAST_SPARE_COPIES >= size &&
	       mount_of(fd) == mount_of(cwd);
}

static void hold(struct snapshot *snapshot, const char *named, enum priority priority)
{
	struct held_file file = { .fd = -1 };
	size_t bytes = 0;
	size_t open_files = 0;

	if (snapshot->held.count >= MOST_HELD_FILES ||
	    !may_hold(snapshot->record, named, priority) || stat(named, &file.status) < 0 ||
	    !S_ISREG(file.status.st_mode))
		return;
	cleanup_free char *path = realpath(named, NULL);

	vec_foreach(held, &snapshot->held) {
		if (str_equal(held->path, path))
			return;
		bytes += held->bytes ? (size_t)held->status.st_size : 0;
		open_files += held->fd >= 0;
	}
	cleanup_fd int fd = path && may_hold(snapshot->record, path, priority)
				    ? file_open_regular(path, NULL)
				    : -1;
	size_t size = (size_t)file.status.st_size;
	char magic[2] = "";

	if (fd < 0)
		return;
	/* The kernel lets nobody write to a running binary, so holding it open is enough. */
	bool is_binary =
		priority == PRIORITY_REQUIRED && pread(fd, magic, 2, 0) == 2 && magic[0] == '\x7f';

	if (!is_binary && size <= LARGEST_HELD && bytes + size <= MOST_HELD_BYTES) {
		file.bytes = xmalloc(size);
		if (fd_read(fd, file.bytes, size) != (ssize_t)size)
			str_replace(&file.bytes, NULL);
	} else if (open_files < MOST_HELD_OPEN &&
		   (is_binary || can_stay_open_unnoticed(fd, size))) {
		file.fd = take_fd(&fd);
	}
	file.path = take_ptr(path);
	vec_push(&snapshot->held, file);
}

void snapshot_take(struct snapshot *snapshot)
{
	cleanup(named_paths_release) struct named_paths paths = { 0 };

	list_nearest_folders(snapshot);
	if (snapshot->record->program.path)
		hold(snapshot, snapshot->record->program.path, PRIORITY_REQUIRED);
	named_paths_find(snapshot->record, &paths);
	vec_foreach(named, &paths)
		hold(snapshot, named->path,
		     named->by == NAMED_BY_OPTION ? PRIORITY_INPUT : PRIORITY_NAMED);
}

void snapshot_release(struct snapshot *snapshot)
{
	vec_foreach(held, &snapshot->held) {
		free(held->path);
		free(held->bytes);
		fd_close(&held->fd);
	}
	vec_release(&snapshot->held);
	buf_release(&snapshot->listing);
	process_files_release(&snapshot->sampled);
	manifest_release(&snapshot->touched);
}

/*
 * On disk it is a run of parts, each "MODE MTIME SIZE PATH\0" and then SIZE bytes. The listing is
 * the part with an empty path.
 */
static void add_part(struct buf *out, const char *path, const struct stat *status,
		     const char *bytes)
{
	buf_printf(out, "%o %" PRId64 " %" PRId64 " %s", status->st_mode,
		   timespec_to_ns(status->st_mtim), (int64_t)status->st_size, path);
	buf_add_char(out, '\0');
	buf_add(out, bytes, (size_t)status->st_size);
}

void snapshot_save(const struct snapshot *snapshot)
{
	cleanup_buf struct buf out = { 0 };

	/* A private file is not put where others could read it. */
	vec_foreach(held, &snapshot->held)
		if (held->bytes && (held->status.st_mode & S_IROTH) &&
		    !content_find_secret(&(struct content){ held->bytes, -1, held->status },
					 snapshot->secrets, 0))
			add_part(&out, held->path, &held->status, held->bytes);
	if (out.length == 0)
		return;
	cleanup_free char *path = record_path(snapshot->record, RECORD_BEFORE);

	add_part(&out, "", &(struct stat){ .st_size = (off_t)snapshot->listing.length },
		 snapshot->listing.data);
	file_write(path, out.data, out.length, NULL);
}

void snapshot_load(struct snapshot *snapshot)
{
	cleanup_free char *path = record_path(snapshot->record, RECORD_BEFORE);
	cleanup_buf struct buf in = { 0 };

	if (file_read(path, 2 * MOST_HELD_BYTES, &in, NULL) < 0)
		return;
	for (char *at = in.data, *end = at + in.length; at < end;) {
		struct held_file file = { .fd = -1 };

		file.status.st_mode = (mode_t)strtoul(at, &at, 8);
		file.status.st_mtim = timespec_from_ns(strtoll(at, &at, 10));
		size_t size = strtoull(at, &at, 10);
		char *bytes = at + strlen(at) + 1;

		if (*at++ != ' ' || bytes > end || size > (size_t)(end - bytes))
			return;
		if (!*at) {
			buf_add(&snapshot->listing, bytes, size);
		} else if (path_is_clean(at) && S_ISREG(file.status.st_mode)) {
			file.path = xstrdup(at);
			file.status.st_size = (off_t)size;
			file.bytes = memcpy(xmalloc(size), bytes, size);
			vec_push(&snapshot->held, file);
		}
		at = bytes + size;
	}
}
