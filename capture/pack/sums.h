/* The digests of a pack's files. A file with many hard links is read only once. */
#pragma once

#include <sys/stat.h>

#include "base/map.h"
#include "base/sha256.h"
#include "base/vec.h"

struct sums {
	VEC_OF(struct digest);
	struct map by_inode;
};

#define cleanup_sums cleanup(sums_release)

int sums_get(struct sums *sums, const char *path, struct stat *ret_status, struct digest *ret,
	     struct error *err);
void sums_release(struct sums *sums);
