/* Remembers the digests of files by their status, in the user's cache folder. */
#pragma once

#include <sys/stat.h>

#include "base/sha256.h"

/* `status` is that of `fd`. A cache that cannot be used only makes this slower. Returns -errno. */
int digest_cached(int fd, const struct stat *status, struct digest *ret);
/* Whether two readings of a file's status show the same contents. */
bool status_unchanged(const struct stat *before, const struct stat *after);
/* False for a file written within the present tick, which could change and keep its status. */
bool status_is_old_enough(const struct stat *status);

struct cached_digest {
	struct digest digest;
	uint64_t cleared_of; /* secrets_fingerprint of those it is known not to hold, or 0 */
};

/* For many files in a row. Returns a descriptor, or -1, with which the next two do nothing. */
int digest_cache_open(void);
bool digest_cache_get(int cache, const struct stat *status, struct cached_digest *ret);
/* `status` must have been old enough before `fd` was read. Returns whether it was stored. */
bool digest_cache_put(int cache, int fd, const struct stat *status,
		      const struct cached_digest *value);
