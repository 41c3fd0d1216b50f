#include "capture/keep/store.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/digest_cache.h"

/* Each is an open descriptor, and is asked in vain for every new file. */
#define MOST_SIBLINGS 10
/* The index follows such a file to its latest holder, which outlives the first. */
#define LARGE_FILE (256 * KIB)

struct store store_open(const char *record_dir, uint64_t quota)
{
	struct store store = { .record_dir = xstrdup(record_dir),
			       .folder = path_join(record_dir, RECORD_FILES),
			       .quota = quota,
			       .umask = umask(0),
			       .group = getegid(),
			       .folder_fd = -1,
			       .digest_cache = -1 };

	umask(store.umask);
	return store;
}

static void sibling_release(struct sibling *sibling)
{
	free(sibling->name);
	fd_close(&sibling->folder);
}

void store_close(struct store *store)
{
	if (!store->record_dir)
		return;
	root_index_close(&store->index);
	vec_foreach(sibling, &store->siblings)
		sibling_release(sibling);
	vec_release(&store->siblings);
	fd_close(&store->folder_fd);
	fd_close(&store->digest_cache);
	free(store->record_dir);
	free(store->folder);
	*store = (struct store){ 0 };
}

int store_digest_cache(struct store *store)
{
	if (store->digest_cache < 0)
		store->digest_cache = digest_cache_open();
	return store->digest_cache;
}

static int open_folder(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* It takes the last place, in place of the one that has been of no use for longest. */
static void add_sibling(struct store *store, const char *name)
{
	cleanup_free char *path = xasprintf("%s/%s/" RECORD_FILES, store->index.root, name);
	struct sibling sibling = { xstrdup(name), open_folder(path) };
	struct stat status;

	/* Another user could put anything under a digest's name. */
	if (fstat(sibling.folder, &status) < 0 || status.st_uid != geteuid())
		fd_close(&sibling.folder);
	if (store->siblings.count == MOST_SIBLINGS)
		sibling_release(&store->siblings.items[--store->siblings.count]);
	vec_push(&store->siblings, sibling);
}

static void prepare(struct store *store)
{
	cleanup_strv struct strv recent = { 0 };

	if (store->is_open)
		return;
	store->is_open = true;
	mkdir(store->folder, 0777);
	store->folder_fd = open_folder(store->folder);
	root_index_open(&store->index, store->record_dir, &recent);
	strv_foreach(name, &recent)
		add_sibling(store, name);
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
	if (!(readers & S_IROTH) && source->st_gid != store->group)
		readers = 0;
	return (S_IRUSR | readers) & ~store->umask;
}

static bool link_from(struct store *store, size_t position, const struct stat *source,
		      const struct digest *digest)
{
	struct sibling *siblings = store->siblings.items;
	struct sibling sibling = siblings[position];
	struct stat status;

	if (sibling.folder < 0 ||
	    fstatat(sibling.folder, digest->hex, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    status.st_mode != (S_IFREG | kept_mode(store, source)) ||
	    status.st_size != source->st_size)
		return false;
	/* At the file system's limit of links this fails, and a new copy takes over. */
	if (linkat(sibling.folder, digest->hex, store->folder_fd, digest->hex, 0) < 0 &&
	    errno != EEXIST)
		return false;
	memmove(siblings + 1, siblings, position * sizeof(*siblings));
	siblings[0] = sibling;
	if ((size_t)source->st_size >= LARGE_FILE)
		root_index_set_holder(&store->index, digest);
	return true;
}

static bool link_from_recent(struct store *store, const struct stat *status,
			     const struct digest *digest)
{
	prepare(store);
	for (size_t i = 0; i < store->siblings.count; i++)
		if (link_from(store, i, status, digest))
			return true;
	return faccessat(store->folder_fd, digest->hex, F_OK, 0) == 0;
}

static bool link_from_holder(struct store *store, const struct stat *status,
			     const struct digest *digest)
{
	cleanup_free char *holder = root_index_holder(&store->index, digest);

	if (!holder)
		return false;
	for (size_t i = 0; i < store->siblings.count; i++)
		if (str_equal(store->siblings.items[i].name, holder))
			return link_from(store, i, status, digest);
	add_sibling(store, holder);
	return link_from(store, store->siblings.count - 1, status, digest);
}

bool store_add_shared(struct store *store, const struct stat *status, const struct digest *digest)
{
	return link_from_recent(store, status, digest) || link_from_holder(store, status, digest);
}

static int add_copy(struct store *store, int fd, const char *bytes, const struct stat *status,
		    const struct digest *digest)
{
	cleanup_free char *target = path_join(store->folder, digest->hex);

	if (!root_index_charge(&store->index, (uint64_t)status->st_size, store->quota))
		return -EDQUOT;
	int r = copy_in(target, kept_mode(store, status), fd, bytes, status);

	if (r < 0)
		root_index_refund(&store->index, (uint64_t)status->st_size);
	else
		root_index_set_holder(&store->index, digest);
	return r;
}

static int add(struct store *store, int fd, const char *bytes, const struct stat *status,
	       const struct digest *digest)
{
	if (link_from_recent(store, status, digest))
		return 0;
	/* Of recorders that want the same new contents at once, one copies and the others link. */
	root_index_lock(&store->index, digest);
	int r = link_from_holder(store, status, digest)
			? 0
			: add_copy(store, fd, bytes, status, digest);

	root_index_unlock(&store->index, digest);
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

int store_drop_unlisted(const struct record *record, struct error *err)
{
	cleanup_free char *folder = record_path(record, RECORD_FILES);
	cleanup_free char *root = path_dirname(record->dir);
	cleanup_strv struct strv names = { 0 };
	cleanup_map struct map kept = { 0 };
	int r = file_exists(folder) ? dir_list(folder, SIZE_MAX, &names, err) : 0;
	bool has_freed = false;

	vec_foreach(entry, &record->manifest)
		if (entry_is_kept_file(entry))
			map_add(&kept, entry->digest.hex, NULL);
	for (size_t i = 0; r == 0 && i < names.count; i++) {
		cleanup_free char *path = path_join(folder, names.items[i]);
		struct stat status;

		if (map_find(&kept, names.items[i]) || lstat(path, &status) < 0)
			continue;
		has_freed |= status.st_nlink == 1;
		r = tree_remove(path, err);
	}
	if (has_freed)
		root_index_discard(root);
	return r;
}
