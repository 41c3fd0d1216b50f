/* Remembers the digests of large files by their status, in the user's cache folder. */
#pragma once

#include <sys/stat.h>

#include "base/sha256.h"

/* `status` is that of `fd`. A cache that cannot be used only makes this slower. Returns -errno. */
int digest_cached(int fd, const struct stat *status, struct digest *ret);
/* Whether two readings of a file's status show the same contents. */
bool status_unchanged(const struct stat *before, const struct stat *after);
