/*
 * The mounts that a view is made of. The view is built on top of "/", where this process does not
 * see it until it changes its root. So a target is reached through "/..", which crosses onto the
 * view, both before that change and after it.
 */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/strv.h"

struct mount_point {
	char *path;
	unsigned long flags; /* of MS_RDONLY, MS_NOSUID, MS_NODEV and MS_NOEXEC */
};

struct mount_table {
	VEC_OF(struct mount_point);
};

/* Replaces the table's contents by the mounts that this process sees, the oldest first. */
void mount_table_read(struct mount_table *table);
void mount_table_release(struct mount_table *table);

ALLOCATES char *mount_in_view(const char *path);
bool mount_lstat(const char *path, struct stat *ret);
/* Opens the view's folder, and gives a name that still reaches it after a mount has hidden it. */
ALLOCATES char *mount_hold_folder(const char *path, int *ret_fd);

/* Each takes the target as it is called in the view. A bind brings the mounts below along. */
int mount_bind(const char *source, const char *target, struct error *err);
int mount_overlay(const char *lower, const char *upper, const char *work, const char *target,
		  unsigned long flags, struct error *err);
/* Gives one mount these flags. A user namespace cannot take away those that the host had set. */
int mount_set_flags(const char *target, unsigned long flags, struct error *err);
/* The flags of the mount that holds a path, or 0. */
unsigned long mount_flags_of(const char *path);
/* Whether two folders are on different mounts, so that a rename between them fails with EXDEV. */
bool mount_lies_between(const char *folder, const char *other);
