/*
 * What a replay sees in its mount namespace: the whole machine, read-only, with covers on the
 * folders that it may write. A cover is one of two things.
 *
 * - An overlay, with the host's folder below and a folder of ours above (see layers.h). It goes on
 *   the highest folder that the user may write, so that few renames cross from one to another.
 * - Where the kernel allows none, as over a mount point in a user namespace, our folder alone. The
 *   host's children are bound into it, read-only again.
 *
 * The staged folders are covered before the run. Others are covered as the run comes to them.
 */
#pragma once

#include <sys/stat.h>

#include "replay/sandbox/mount.h"
#include "replay/sandbox/sandbox.h"

#define SHARED_MEMORY "/dev/shm"

struct cover {
	char *path;
	char *upper; /* our folder, as this process reaches it */
	dev_t device;
	bool is_overlay;
};

struct view {
	const struct sandbox *sandbox;
	int host_root; /* the host's own tree, which the view hides */
	bool is_entered;
	bool has_own_shared_memory;
	struct mount_table mounts;
	struct {
		VEC_OF(struct cover);
	} covers;
	struct map bound; /* nonzero for a name that is a mount point only in the view */
};

/* For a process in a new mount namespace: builds the view and makes it the root. */
int view_enter(struct view *view, struct error *err);
/* Saves what the run left in shared memory, which ends with the namespace. */
void view_leave(const struct view *view);

/* How this process reaches a path of the host, which the view hides. */
ALLOCATES char *view_outside(const struct view *view, const char *path);
/* How this process reaches the host's file for a path of the view. */
ALLOCATES char *view_host_path(const struct view *view, const char *path);
/* Whether the name is the host's own file or folder, with no cover between. */
bool view_is_uncovered(const struct view *view, const char *path);
/* For an entered view: whether an overlay shows the host's file or folder as it is. */
bool view_is_in_lower_layer(const struct view *view, const char *path);
/* For an entered view: whether an overlay takes some of a folder's names from the host. */
bool view_is_merged_folder(const struct view *view, const char *path);
/* For an entered view: the inode of the copy that an overlay has made of a name, or 0. */
ino_t view_upper_inode(const struct view *view, const char *path);

/* Covers `folder` during the run, by a cover on it or on a folder up to `highest`. */
int view_cover(struct view *view, const char *folder, const char *highest);
/* Shows the host's own file at a name in a cover. */
int view_bind_host(struct view *view, const char *path);
/* Whether a name is a mount point in the view, and none on the host. */
bool view_has_own_mount(const struct view *view, const char *path);
/* Takes the mounts off a name, if it has any. */
void view_unbind(struct view *view, const char *path);
