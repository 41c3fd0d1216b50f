/* Where the files that a replay saw are, now that it is over. */
#pragma once

#include "capture/record/record.h"

struct replay_files {
	const struct record *original; /* with its manifest */
	const struct record *replay;
	bool current; /* the replay used today's files in place of the kept ones */
};

/* From a path as the replay saw it, which differs only where it ran without a namespace. */
ALLOCATES char *replay_files_recorded_path(const struct replay_files *files, const char *seen);

/* The rest take a recorded path. Where it is in the replay's own folder, or NULL. */
char *replay_files_left(const struct replay_files *files, const char *path);
/* The same, but only if the replay wrote it. */
char *replay_files_made(const struct replay_files *files, const char *path);
/* The file that the replay made, or else the record's copy, or else `path` itself. */
ALLOCATES char *replay_files_find(const struct replay_files *files, const char *path);
