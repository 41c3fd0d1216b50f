/*
 * What the originals of the sandbox's copies were like. An ordinary user cannot give a copy another
 * owner, and no copy has its original's inode. So the guard remembers both, tells them to the run,
 * and refuses a change that the original's owner would have kept out.
 */
#pragma once

#include "replay/sandbox/watch/host.h"

struct original {
	struct owner owner;
	dev_t device;
	ino_t inode;
	char *host; /* the host's file, if it is another user's and decides who may change the copy
		     */
};

struct originals {
	const struct sandbox *sandbox;
	struct map by_copy; /* by the copy's device and inode */
	size_t known_covers;
};

/* For the supervisor, inside the sandbox: notes what was staged for another user or group. */
void originals_init(struct originals *originals, const struct sandbox *sandbox);
void originals_release(struct originals *originals);

/* NULL if the file with this status shows as it is. */
const struct original *originals_find(const struct originals *originals, const struct stat *copy);
/* How the run is to see the name at `path`, whose status from lstat is given. */
struct original originals_describe(const struct originals *originals, const char *path,
				   const struct stat *status);
/* From now on, the file at `path` shows as `original`. */
void originals_note(struct originals *originals, const char *path, struct original original);
/* Notes the owners of the folders that the view has covered since the last call. */
void originals_note_covers(struct originals *originals);
/* Call it before a name is removed, since a new file may get the same inode. */
void originals_forget(struct originals *originals, const char *path, const struct stat *copy);

/* The negative errno with which the true owners would have refused the request, or 0. */
int originals_refusal(const struct originals *originals, const struct request *request);
