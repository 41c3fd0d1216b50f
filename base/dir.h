/* Directories and whole trees. Nothing here follows a symbolic link inside a tree. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

/* Like mkdir -p. */
int dir_create(const char *path, struct error *err);
int dir_create_parent(const char *path, struct error *err);
/* A new private folder under $TMPDIR or /tmp, as a resolved path. See base/temporary.h. */
int dir_create_temporary(const char *prefix, char **ret_path, struct error *err);

/* Appends the names in a directory, sorted. More than `limit` of them is -E2BIG. */
int dir_list(const char *path, size_t limit, struct strv *names, struct error *err);

/*
 * Like rm -rf, also through folders that lack permissions. It never enters another mount. It
 * allocates nothing, and without `err` a signal handler may call it.
 */
int tree_remove(const char *path, struct error *err);
/* Copies folders, regular files and links, with their modes and times. `to` must not exist. */
int tree_copy(const char *from, const char *to, struct error *err);
/* Renames, or copies and removes where the two lie on different file systems. */
int tree_move(const char *from, const char *to, struct error *err);

/* For a path variable: removes the tree and frees the name at the end of the scope. */
#define cleanup_tree cleanup(tree_discard)
void tree_discard(char **path);
