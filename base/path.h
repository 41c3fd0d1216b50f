/* File names. Only the functions that say so look at the disk. */
#pragma once

#include "base/alloc.h"

/* `name` under `dir`; an absolute `name` stands alone. */
ALLOCATES char *path_join(const char *dir, const char *name);
ALLOCATES char *path_dirname(const char *path);
const char *path_basename(const char *path);
/* Without ".", ".." and doubled or final slashes. */
ALLOCATES char *path_normalize(const char *path);

/* What `path` is relative to `dir`: "" for `dir` itself, and NULL if it lies elsewhere. */
const char *path_under(const char *path, const char *dir);
/* `path` with its prefix `from` exchanged for `to`, or NULL if it does not lie under `from`. */
char *path_rebase(const char *path, const char *from, const char *to);
/* Whether the path is absolute and already normal, so that it cannot climb out of a prefix. */
bool path_is_clean(const char *path);

/* Absolute, with the links resolved in as much of it as exists on disk. */
ALLOCATES char *path_resolve(const char *path);
/* Relative to the current directory if it lies under it, for showing to a person. */
ALLOCATES char *path_for_display(const char *path);
/* A folder named `name` in the user's cache directory, or NULL if there is none. Not created. */
char *path_in_user_cache(const char *name);
