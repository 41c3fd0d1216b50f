/*
 * The mounts that a view is made of. The view is built on top of "/", where this process does not
 * see it until it changes its root. So a source is a plain host path, never hidden by an earlier
 * mount, while a target is reached through "/..", which crosses onto the view.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

ALLOCATES char *mount_in_view(const char *path);

/* Each takes the target as it will be called in the view. */
int mount_bind(const char *source, const char *target, bool read_only, struct error *err);
int mount_overlay(const char *lower, const char *upper, const char *work, const char *target,
		  struct error *err);
/*
 * Makes a folder exist in the view without creating it on the host: the deepest folder that does
 * exist is replaced by a tmpfs, into which its children are bound again. `made` lists the folders
 * that are ours already.
 */
int mount_make_point(const char *path, struct strv *made, struct error *err);

void mount_list_points(struct strv *points);
