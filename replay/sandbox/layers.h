/*
 * The folders that take a run's writes. The first is the staging tree. An overlay's upper folder
 * may not lie inside another's, so a view adds more trees beside it, each of which stands for "/"
 * too. When the run is over they are merged.
 */
#pragma once

#include "replay/sandbox/sandbox.h"

/* Makes a new tree in `scratch`, with the folders down to `path`, and gives the last of them. */
int layer_create(const char *scratch, const char *path, char **ret_folder, struct error *err);

/*
 * Makes a layer's folder or file look like the host's, which it will hide: the same time and mode.
 * Only root can give it the same owner. For others its owner may do what they may do on the host.
 */
void layer_imitate(const char *ours, const char *host);
/* Gives ours the owner that `status` has. False if this user cannot. */
bool layer_give_owner(const char *ours, const struct stat *status);
/*
 * For an overlay of `ours` on `host`: hides the host's name at the relative path `below`. Returns
 * the highest name that it had to add to ours, or NULL.
 */
char *layer_hide(const char *ours, const char *host, const char *below);
/* Makes an empty folder or file to mount on, which layers_collect will take away again. */
int layer_add_mount_point(const char *path, bool is_folder);

/* Whether a name is a folder, and not merely a link to one. */
bool layer_is_folder(const char *path);
/* Whether a path in a tree is a folder with no link on the way, which could lead to the host's. */
bool layer_is_own_folder(const char *ours);

/* Merges all into the staging tree, and leaves in it only the program and what the run wrote. */
void layers_collect(const struct sandbox *sandbox);
