#include "capture/keep/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/digest_cache.h"

/* For a large file every sibling is asked, and recorders take turns so that only one copies it. */
#define LARGE_FILE (256 * KIB)
#define SIBLINGS_FOR_SMALL_FILE 8
#define TURN_SECONDS 20

struct sibling {
	char *folder;
	int64_t changed;
};

struct store store_open(const char *record_dir, uint64_t quota)
{
	struct store store = { .record_dir = xstrdup(record_dir),
			       .folder = path_join(record_dir, RECORD_FILES),
			       .quota = quota,
			       .umask = umask(0) };

	umask(store.umask);
	return store;
}

void store_close(struct store *store)
{
	free(store->record_dir);
	free(store->folder);
	strv_release(&store->siblings);
}

static int newest_first(const void *a, const void *b)
{
	int64_t left = ((const struct sibling *)a)->changed;
	int64_t right = ((const struct sibling *)b)->changed;

	return (left < right) - (left > right);
}

static void find_siblings(struct store *store)
{
	cleanup_free char *root = path_dirname(store->record_dir);
	cleanup_strv struct strv names = { 0 };
	struct {
		VEC_OF(struct sibling);
	} found = { 0 };

	dir_list(root, SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		cleanup_free char *folder = xasprintf("%s/%s/" RECORD_FILES, root, name);
		struct stat status;

		/* Another user could put anything under a digest's name. */
		if (!str_equal(name, path_basename(store->record_dir)) &&
		    stat(folder, &status) == 0 && status.st_uid == geteuid())
			vec_push(&found, (struct sibling){ take_ptr(folder),
							   timespec_to_ns(status.st_mtim) });
	}
	vec_sort(&found, newest_first);
	strv_release(&store->siblings);
	vec_foreach(sibling, &found)
		strv_push_owned(&store->siblings, sibling->folder);
	vec_release(&found);
	store->knows_siblings = true;
	store->knows_used = false;
}

static bool link_from_sibling(const struct store *store, const char *target, off_t size,
			      mode_t mode)
{
	size_t most = (size_t)size >= LARGE_FILE ? SIZE_MAX : SIBLINGS_FOR_SMALL_FILE;

	for (size_t i = 0; i < store->siblings.count && i < most; i++) {
		cleanup_free char *source =
			path_join(store->siblings.items[i], path_basename(target));
		struct stat status;

		if (lstat(source, &status) == 0 && status.st_mode == (S_IFREG | mode) &&
		    status.st_size == size && link(source, target) == 0)
			return true;
	}
	return false;
}

static uint64_t read_share(const char *files_folder)
{
	cleanup_free char *path = path_join(files_folder, "../" RECORD_SHARE);
	cleanup_free char *share = file_first_line(path);

	return share ? strtoull(share, NULL, 10) : 0;
}

static bool has_room(struct store *store, uint64_t size)
{
	if (!store->knows_used) {
		store->used = 0;
		strv_foreach(folder, &store->siblings)
			store->used += read_share(folder);
		store->knows_used = true;
	}
	return store->used + store->added + size <= store->quota;
}

static void count_added(struct store *store, uint64_t size)
{
	cleanup_free char *path = path_join(store->record_dir, RECORD_SHARE);
	cleanup_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

	store->added += size;
	if (fd >= 0)
		dprintf(fd, "%" PRIu64 "\n", store->added);
}

/* Returns a descriptor that holds the turn. Where locks do not work, copies are merely doubled. */
static int take_turn(const struct store *store)
{
	cleanup_free char *root = path_dirname(store->record_dir);
	int fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	double deadline = clock_seconds() + TURN_SECONDS;

	while (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK &&
	       clock_seconds() < deadline)
		usleep(2000);
	return fd;
}

static int fill(int to, int from, const char *bytes, const struct stat *status)
{
	struct stat after;

	if (bytes)
		return fd_write_all(to, bytes, (size_t)status->st_size);
	int r = lseek(from, 0, SEEK_SET) < 0 ? -errno : fd_copy(from, to);

	return r == 0 && (fstat(from, &after) < 0 || !status_unchanged(status, &after)) ? -ESTALE
											: r;
}

static int copy_in(const char *target, mode_t mode, int from, const char *bytes,
		   const struct stat *status)
{
	cleanup_free char *temporary = file_temporary_sibling(target);
	int to = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (to < 0)
		return -errno;
	int r = fill(to, from, bytes, status);

	if ((close(to) < 0 || (r == 0 && rename(temporary, target) < 0)) && r == 0)
		r = -errno;
	if (r < 0)
		unlink(temporary);
	return r;
}

static mode_t kept_mode(const struct store *store, const struct stat *source)
{
	mode_t readers = source->st_mode & (S_IRGRP | S_IROTH);

	/* The copy belongs to our group, which may be a wider circle than the source's. */
	if (!(readers & S_IROTH) && source->st_gid != getegid())
		readers = 0;
	return (S_IRUSR | readers) & ~store->umask;
}

static int add(struct store *store, int fd, const char *bytes, const struct stat *status,
	       const struct digest *digest)
{
	cleanup_free char *target = path_join(store->folder, digest->hex);
	mode_t mode = kept_mode(store, status);
	cleanup_fd int turn = -1;

	if (file_exists(target))
		return 0;
	if (!store->knows_siblings) {
		/* A killed recorder may have kept some files already. */
		if (mkdir(store->folder, 0777) < 0)
			store->added = read_share(store->folder);
		find_siblings(store);
	}
	if (link_from_sibling(store, target, status->st_size, mode))
		return 0;
	if ((size_t)status->st_size >= LARGE_FILE) {
		turn = take_turn(store);
		find_siblings(store);
		if (link_from_sibling(store, target, status->st_size, mode))
			return 0;
	}
	if (!has_room(store, (uint64_t)status->st_size))
		return -EDQUOT;
	int r = copy_in(target, mode, fd, bytes, status);

	if (r == 0)
		count_added(store, (uint64_t)status->st_size);
	return r;
}

int store_add_file(struct store *store, int fd, const struct stat *status,
		   const struct digest *digest)
{
	return add(store, fd, NULL, status, digest);
}

int store_add_bytes(struct store *store, const char *bytes, const struct stat *status,
		    const struct digest *digest)
{
	return add(store, -1, bytes, status, digest);
}

int store_adopt(const struct record *from, struct record *to, struct error *err)
{
	cleanup_free char *folder = record_path(to, RECORD_FILES);

	mkdir(folder, 0777);
	vec_foreach(entry, &to->manifest) {
		if (!entry_is_kept_file(entry))
			continue;
		cleanup_free char *source = record_kept_path(from, entry);
		cleanup_free char *target = path_join(folder, entry->digest.hex);
		/* A file of the user's own may change later; a kept one never does. */
		bool linked = !entry->source && link(source, target) == 0;

		str_replace(&entry->source, NULL);
		if (linked || file_exists(target) || access(source, R_OK) < 0)
			continue;
		int r = file_copy(source, target, S_IRUSR | (entry->mode & 0044), err);

		if (r < 0)
			return r;
	}
	return 0;
}
