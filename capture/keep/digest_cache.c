/*
 * The cache is one file of fixed slots, so it needs no eviction. A file's inode number picks its
 * slot, which keeps the files of one folder on few pages. There are no locks: a slot that two
 * writers tore apart fails its check.
 */
#include "capture/keep/digest_cache.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"

/* For a single file below this size, hashing is as quick as opening the cache. */
#define SMALLEST_CACHED (128 * KIB)
#define SLOTS 262139

struct slot {
	uint64_t check; /* of the file's status and the rest of the slot */
	uint64_t cleared_of;
	char hex[SHA256_HEX_LENGTH];
};

bool status_unchanged(const struct stat *before, const struct stat *after)
{
	return before->st_ino == after->st_ino && before->st_size == after->st_size &&
	       timespec_to_ns(before->st_mtim) == timespec_to_ns(after->st_mtim) &&
	       timespec_to_ns(before->st_ctim) == timespec_to_ns(after->st_ctim);
}

static bool is_own_folder(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

/* Test harnesses often give no HOME, or one that cannot be written. */
static const char *cache_folder(void)
{
	static char *folder;

	if (folder)
		return folder;
	cleanup_free char *path = path_in_user_cache("refail");

	if (!path || (!is_own_folder(path) && dir_create(path, NULL) < 0)) {
		str_replace(&path, xasprintf("/tmp/refail-digests-%u", geteuid()));
		mkdir(path, 0700);
	}
	if (is_own_folder(path))
		folder = take_ptr(path);
	return folder;
}

bool status_is_old_enough(const struct stat *status)
{
	int64_t tick = status->st_ctim.tv_nsec ? NS_PER_SECOND / 50 : 2 * NS_PER_SECOND;

	return clock_wall_ns() - timespec_to_ns(status->st_ctim) > tick;
}

int digest_cache_open(void)
{
	cleanup_free char *path = cache_folder() ? path_join(cache_folder(), "digest-cache") : NULL;

	return path ? open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600) : -1;
}

static off_t slot_offset(const struct stat *status)
{
	uint64_t device = hash_bytes(&status->st_dev, sizeof(status->st_dev));

	return (off_t)((device + status->st_ino) % SLOTS * sizeof(struct slot));
}

static uint64_t slot_check(const struct slot *slot, const struct stat *status)
{
	const uint64_t facts[] = { status->st_dev,
				   status->st_ino,
				   (uint64_t)status->st_size,
				   (uint64_t)timespec_to_ns(status->st_mtim),
				   (uint64_t)timespec_to_ns(status->st_ctim),
				   slot->cleared_of,
				   hash_bytes(slot->hex, sizeof(slot->hex)) };

	return hash_bytes(facts, sizeof(facts));
}

bool digest_cache_get(int cache, const struct stat *status, struct cached_digest *ret)
{
	struct slot slot;
	struct digest unchecked = { 0 };

	if (pread(cache, &slot, sizeof(slot), slot_offset(status)) != sizeof(slot) ||
	    slot.check != slot_check(&slot, status))
		return false;
	memcpy(unchecked.hex, slot.hex, sizeof(slot.hex));
	ret->cleared_of = slot.cleared_of;
	return digest_parse(unchecked.hex, &ret->digest);
}

bool digest_cache_put(int cache, int fd, const struct stat *status,
		      const struct cached_digest *value)
{
	struct slot slot = { .cleared_of = value->cleared_of };
	struct stat after;
	struct rlimit size_limit;

	/* A write past the limit of file sizes would raise SIGXFSZ. */
	if (fstat(fd, &after) < 0 || !status_unchanged(status, &after) ||
	    getrlimit(RLIMIT_FSIZE, &size_limit) < 0 || size_limit.rlim_cur < SLOTS * sizeof(slot))
		return false;
	memcpy(slot.hex, value->digest.hex, sizeof(slot.hex));
	slot.check = slot_check(&slot, status);
	return pwrite(cache, &slot, sizeof(slot), slot_offset(status)) == sizeof(slot);
}

int digest_cached(int fd, const struct stat *status, struct digest *ret)
{
	cleanup_fd int cache = (size_t)status->st_size < SMALLEST_CACHED ? -1 : digest_cache_open();
	struct cached_digest value = { 0 };

	if (cache < 0)
		return digest_of_fd(fd, ret);
	if (!digest_cache_get(cache, status, &value)) {
		bool is_old_enough = status_is_old_enough(status);
		int r = digest_of_fd(fd, &value.digest);

		if (r < 0)
			return r;
		if (is_old_enough)
			digest_cache_put(cache, fd, status, &value);
	}
	*ret = value.digest;
	return 0;
}
