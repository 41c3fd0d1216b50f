/*
 * An entry is a symbolic link whose target is the status and the digest: one system call reads it,
 * and one writes it whole. A fixed number of slots bounds the folder without any eviction.
 */
#include "capture/keep/digest_cache.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"

#define SMALLEST_CACHED (128 * KIB)
#define SLOTS 16384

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
	cleanup_free char *path = path_in_user_cache("refail/digests");

	if (!path || (!is_own_folder(path) && dir_create(path, NULL) < 0)) {
		str_replace(&path, xasprintf("/tmp/refail-digests-%u", geteuid()));
		mkdir(path, 0700);
	}
	if (is_own_folder(path))
		folder = take_ptr(path);
	return folder;
}

/* A file that was written within the present tick could change again and keep its status. */
static bool has_settled(const struct stat *status)
{
	int64_t tick = status->st_ctim.tv_nsec ? NS_PER_SECOND / 50 : 2 * NS_PER_SECOND;

	return clock_wall_ns() - timespec_to_ns(status->st_ctim) > tick;
}

int digest_cached(int fd, const struct stat *status, struct digest *ret)
{
	if ((size_t)status->st_size < SMALLEST_CACHED || !cache_folder())
		return digest_of_fd(fd, ret);

	const uint64_t file[] = { status->st_dev, status->st_ino };
	cleanup_free char *slot =
		xasprintf("%s/%" PRIx64, cache_folder(), hash_bytes(file, sizeof(file)) % SLOTS);
	cleanup_free char *key =
		xasprintf("%" PRIx64 " %" PRIx64 " %" PRId64 " %" PRId64 " %" PRId64 " ", file[0],
			  file[1], (int64_t)status->st_size, timespec_to_ns(status->st_mtim),
			  timespec_to_ns(status->st_ctim));
	cleanup_free char *entry = file_link_target(slot);
	struct stat after;

	if (entry && digest_parse(str_after(entry, key), ret))
		return 0;
	bool settled = has_settled(status);
	int r = digest_of_fd(fd, ret);

	if (r < 0 || !settled || fstat(fd, &after) < 0 || !status_unchanged(status, &after))
		return r;
	str_replace(&entry, xasprintf("%s%s", key, ret->hex));
	unlink(slot);
	/* Losing a race to another recorder is as good as winning it. */
	return symlink(entry, slot) < 0 ? 0 : r;
}
