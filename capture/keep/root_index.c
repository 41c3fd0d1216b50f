/*
 * The file has three parts:
 *
 *   struct total   the bytes that the root keeps
 *   holders        HOLDER_SLOTS offsets into the list, chosen by digest; a collision overwrites
 *   list           "STAMP NAME\0" for each record that keeps files, the oldest first
 *
 * The stamp tells a record from a later one of the same name.
 */
#include "capture/keep/root_index.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/record/record.h"

#define MAGIC UINT64_C(0x7265666169780001)
#define HOLDER_SLOTS 8192
#define LIST_START ((off_t)(sizeof(struct total) + HOLDER_SLOTS * sizeof(uint32_t)))
/* How much of the list is read at once. It holds several of the longest entries. */
#define LIST_WINDOW 2048
#define MOST_RECENT 8
#define LOCK_SECONDS 20

struct total {
	uint64_t magic;
	uint64_t inode; /* of the index: a copy of the root has more bytes, since links are lost */
	uint64_t used;
};

struct holder {
	char *name;
	int64_t changed_ns;
};

struct holders {
	VEC_OF(struct holder);
};

/* Users who share a root each have their own index and quota, and share no files. */
static char *index_path(const char *root)
{
	return xasprintf("%s/" ROOT_INDEX_PREFIX "%u", root, geteuid());
}

static void lock_byte(struct root_index *index, off_t offset, short type)
{
	struct flock range = { .l_type = type, .l_start = offset, .l_len = 1 };
	double deadline = clock_seconds() + LOCK_SECONDS;

	for (useconds_t pause = 50;
	     fcntl(index->fd, F_OFD_SETLK, &range) < 0 && (errno == EAGAIN || errno == EACCES) &&
	     !index->has_waited_out_lock;
	     pause = MIN_OF(2 * pause, 10000)) {
		usleep(pause);
		index->has_waited_out_lock = clock_seconds() > deadline;
	}
}

/* A write that fails loses only a shortcut. */
static bool put(const struct root_index *index, const void *bytes, size_t length, off_t offset)
{
	return pwrite(index->fd, bytes, length, offset) == (ssize_t)length;
}

static bool read_total(struct root_index *index)
{
	struct total total;

	if (pread(index->fd, &total, sizeof(total), 0) != sizeof(total) || total.magic != MAGIC ||
	    total.inode != index->inode)
		return false;
	index->used = total.used;
	return true;
}

static void write_total(const struct root_index *index)
{
	put(index, &(struct total){ MAGIC, index->inode, index->used }, sizeof(struct total), 0);
}

static off_t slot_offset(const char *digest_hex)
{
	size_t slot = hash_bytes(digest_hex, strlen(digest_hex)) % HOLDER_SLOTS;

	return (off_t)(sizeof(struct total) + slot * sizeof(uint32_t));
}

static char *list_entry(const struct root_index *index, const char *name)
{
	cleanup_free char *path = xasprintf("%s/%s/" RECORD_ENV, index->root, name);
	struct stat status;

	return xasprintf("%" PRId64 " %s",
			 stat(path, &status) == 0 ? timespec_to_ns(status.st_mtim) : 0, name);
}

static const char *entry_name(const char *entry)
{
	const char *blank = strchr(entry, ' ');

	return blank && !strchr(blank, '/') ? blank + 1 : "";
}

static off_t list_end(const struct root_index *index)
{
	struct stat status;

	return fstat(index->fd, &status) == 0 ? MAX_OF(status.st_size, LIST_START) : LIST_START;
}

/* Returns the offset of the new entry. */
static uint32_t list_append(const struct root_index *index, const char *name)
{
	cleanup_free char *entry = list_entry(index, name);
	off_t end = list_end(index);

	return put(index, entry, strlen(entry) + 1, end) ? (uint32_t)end : 0;
}

/* Appends the entries that lie whole in the window that starts at `offset`. */
static void list_read(const struct root_index *index, off_t offset, struct strv *entries)
{
	char window[LIST_WINDOW];
	/* The byte before the window tells whether it starts with an entry. */
	ssize_t got = pread(index->fd, window, sizeof(window), offset - 1);
	const char *end = window + MAX_OF(got, 1);
	const char *at = offset == LIST_START ? window : memchr(window, 0, (size_t)MAX_OF(got, 0));

	for (const char *next; at && (next = memchr(at + 1, 0, (size_t)(end - at - 1))); at = next)
		strv_push(entries, at + 1);
}

static int oldest_first(const void *a, const void *b)
{
	int64_t left = ((const struct holder *)a)->changed_ns;
	int64_t right = ((const struct holder *)b)->changed_ns;

	return (left > right) - (left < right);
}

/* Appends the names of our records that keep files, the oldest first. It visits every record. */
static void find_holders(const char *root, struct strv *found)
{
	cleanup_strv struct strv names = { 0 };
	struct holders holders = { 0 };
	uid_t user = geteuid();

	dir_list(root, SIZE_MAX, &names, NULL);
	vec_foreach(name, &names) {
		cleanup_free char *dir = path_join(root, *name);
		cleanup_free char *folder = path_join(dir, RECORD_FILES);
		struct stat status;

		if (stat(folder, &status) == 0 && status.st_uid == user && record_exists(dir))
			vec_push(&holders, { *name, timespec_to_ns(status.st_mtim) });
	}
	vec_sort(&holders, oldest_first);
	vec_foreach(holder, &holders)
		strv_push(found, holder->name);
	vec_release(&holders);
}

/* Adds the files of one record to the total, except those whose inodes were `seen` before. */
static void count_record(struct root_index *index, const char *name, struct map *seen)
{
	cleanup_free char *path = xasprintf("%s/%s/" RECORD_FILES, index->root, name);
	uint32_t offset = list_append(index, name);
	DIR *folder = opendir(path);

	if (str_equal(name, index->own))
		index->own_offset = offset;
	if (!folder)
		return;
	for (const struct dirent *file; (file = readdir(folder));) {
		char inode[sizeof(uint64_t) * 2 + 1];
		struct stat status;
		bool is_new;

		snprintf(inode, sizeof(inode), "%" PRIx64, (uint64_t)file->d_ino);
		map_add(seen, inode, &is_new);
		if (!is_new || fstatat(dirfd(folder), file->d_name, &status, 0) < 0 ||
		    !S_ISREG(status.st_mode))
			continue;
		index->used += (uint64_t)status.st_size;
		put(index, &offset, sizeof(offset), slot_offset(file->d_name));
	}
	closedir(folder);
}

/* The total is written last, so a count that is killed halfway is done again. */
static void count_root(struct root_index *index)
{
	cleanup_strv struct strv names = { 0 };
	cleanup_map struct map seen = { 0 };

	index->has_counted = true;
	index->used = 0;
	if (ftruncate(index->fd, 0) < 0)
		return;
	find_holders(index->root, &names);
	strv_foreach(name, &names)
		count_record(index, name, &seen);
	write_total(index);
}

/*
 * Looks at the oldest records, which are mostly deleted first, and at others that each failure
 * picks anew. So a full root costs little, and no deletion stays unseen for long.
 */
static bool sample_shows_deletion(const struct root_index *index)
{
	cleanup_strv struct strv entries = { 0 };
	off_t length = list_end(index) - LIST_START;

	list_read(index, LIST_START, &entries);
	if (length >= LIST_WINDOW)
		list_read(index, LIST_START + clock_wall_ns() / 1000 % length, &entries);
	strv_foreach(entry, &entries) {
		cleanup_free char *present = list_entry(index, entry_name(entry));

		if (!str_equal(present, entry))
			return true;
	}
	return false;
}

static void take_newest(const struct root_index *index, const struct strv *names,
			struct strv *recent)
{
	for (size_t i = names->count; i-- > 0 && recent->count < MOST_RECENT;)
		if (!str_equal(names->items[i], index->own))
			strv_push_unique(recent, names->items[i]);
}

/* The list is no help if its last records are gone, or were renamed, as `record -o` does. */
static void find_recent(const struct root_index *index, struct strv *recent)
{
	cleanup_strv struct strv entries = { 0 };
	cleanup_strv struct strv names = { 0 };
	bool is_stale = false;

	list_read(index, MAX_OF(LIST_START, list_end(index) - LIST_WINDOW + 1), &entries);
	for (size_t i = entries.count; i-- > 0 && names.count < MOST_RECENT;) {
		const char *name = entry_name(entries.items[i]);
		cleanup_free char *present = list_entry(index, name);
		bool is_there = str_equal(present, entries.items[i]);

		if (is_there)
			strv_insert(&names, 0, name);
		is_stale |= !is_there && str_equal(name, index->own);
	}
	if (is_stale || names.count == 0)
		find_holders(index->root, &names);
	take_newest(index, &names, recent);
}

/* Returns with the total locked. False if the file is not ours, or was deleted meanwhile. */
static bool attach(struct root_index *index, int fd)
{
	struct stat status;

	fd_close(&index->fd);
	index->fd = fd;
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
	    status.st_nlink > 1)
		return false;
	index->inode = status.st_ino;
	lock_byte(index, 0, F_WRLCK);
	return fstat(fd, &status) == 0 && status.st_nlink == 1;
}

void root_index_open(struct root_index *index, const char *record_dir, struct strv *recent)
{
	*index = (struct root_index){ .root = path_dirname(record_dir),
				      .own = xstrdup(path_basename(record_dir)),
				      .fd = -1 };
	cleanup_free char *path = index_path(index->root);
	bool is_shared = false;

	for (int attempt = 0; attempt < 2 && !is_shared; attempt++)
		is_shared =
			attach(index, open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
	if (!is_shared)
		attach(index, memfd_create("index", MFD_CLOEXEC));
	if (!read_total(index))
		count_root(index);
	find_recent(index, recent);
	if (!index->own_offset)
		index->own_offset = list_append(index, index->own);
	lock_byte(index, 0, F_UNLCK);
}

void root_index_close(struct root_index *index)
{
	if (!index->root)
		return;
	if (index->own_offset == LIST_START) {
		cleanup_strv struct strv entries = { 0 };

		lock_byte(index, 0, F_WRLCK);
		list_read(index, LIST_START, &entries);
		if (entries.count == 1)
			root_index_discard(index->root);
	}
	fd_close(&index->fd);
	free(index->root);
	free(index->own);
	*index = (struct root_index){ 0 };
}

void root_index_lock(struct root_index *index, const struct digest *digest)
{
	lock_byte(index, slot_offset(digest->hex), F_WRLCK);
}

void root_index_unlock(struct root_index *index, const struct digest *digest)
{
	lock_byte(index, slot_offset(digest->hex), F_UNLCK);
}

char *root_index_holder(const struct root_index *index, const struct digest *digest)
{
	cleanup_strv struct strv entries = { 0 };
	uint32_t offset = 0;

	if (pread(index->fd, &offset, sizeof(offset), slot_offset(digest->hex)) < 0 ||
	    offset < LIST_START || offset == index->own_offset)
		return NULL;
	list_read(index, offset, &entries);
	return entries.count > 0 ? xstrdup(entry_name(entries.items[0])) : NULL;
}

void root_index_set_holder(const struct root_index *index, const struct digest *digest)
{
	put(index, &index->own_offset, sizeof(index->own_offset), slot_offset(digest->hex));
}

static bool fits(const struct root_index *index, uint64_t size, uint64_t quota)
{
	return size <= quota && index->used <= quota - size;
}

bool root_index_charge(struct root_index *index, uint64_t size, uint64_t quota)
{
	lock_byte(index, 0, F_WRLCK);
	read_total(index);
	if (!fits(index, size, quota) && !index->has_counted && !index->has_sampled) {
		index->has_sampled = true;
		if (sample_shows_deletion(index))
			count_root(index);
	}
	bool has_room = fits(index, size, quota);

	if (has_room) {
		index->used += size;
		write_total(index);
	}
	lock_byte(index, 0, F_UNLCK);
	return has_room;
}

void root_index_refund(struct root_index *index, uint64_t size)
{
	lock_byte(index, 0, F_WRLCK);
	read_total(index);
	index->used -= MIN_OF(size, index->used);
	write_total(index);
	lock_byte(index, 0, F_UNLCK);
}

void root_index_discard(const char *root)
{
	cleanup_free char *path = index_path(root);

	unlink(path);
}
