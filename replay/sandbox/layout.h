/* Where a recorded path lies, in the staging tree and on the host. */
#pragma once

#include "replay/sandbox/sandbox.h"

/* Sets `areas`, `base`, `top`, `in_place` and `needs_host`. */
void layout_choose_areas(struct sandbox *sandbox);
bool layout_covers(const struct sandbox *sandbox, const char *path);
/* For a path under `top`. */
ALLOCATES char *layout_staged(const struct sandbox *sandbox, const char *path);
/* The recorded path for one that the run sees. They differ only in a plain sandbox. */
ALLOCATES char *layout_recorded(const struct sandbox *sandbox, const char *seen);
/* Where today's file for a recorded path is: itself, unless --map says otherwise. */
ALLOCATES char *layout_host(const struct record *record, const char *path);
/* Whether --map redirects something strictly below `path`. */
bool layout_has_map_below(const struct record *record, const char *path);

/* Whether --allow-write reaches the path. A folder above the workspace does not open that. */
bool layout_allows_write(const struct sandbox *sandbox, const char *path);
/* /proc, /sys and their like, where a write is a request to the kernel and changes no file. */
bool layout_is_kernel_interface(const char *path);
/* Appends those of /tmp, /var/tmp, /dev/shm and the run's $TMPDIR that exist, without links. */
void layout_list_temporary_folders(const struct record *record, struct strv *folders);

/* Whether the run may see the host's file at a path where nothing is staged. */
bool layout_shows_host(const struct sandbox *sandbox, const char *path);
/* Whether anything in or below this folder comes from the host. */
bool layout_needs_host(const struct sandbox *sandbox, const char *folder);
/* Whether a system file is staged, as only a pack's or an experiment's ever is. */
bool layout_brings_system_file(const struct sandbox *sandbox, const struct entry *entry);
/* Whether this host has the entry's file with the same contents, or anything where its link was. */
bool layout_host_has_it(const struct entry *entry);
/*
 * Whether the run only saw this file's name and status, and the host's has gone or changed. A file
 * of zeros then takes its place. A named pipe that has gone is made anew in the same way.
 */
bool layout_needs_placeholder(const struct record *record, const struct entry *entry);
