/*
 * What is known of the files as they were before the run. Taking it is part of every recording, so
 * it is small and bounded: the names in the nearest folders, and the named inputs, which the test
 * may change or delete. Under --trace it grows by each file that the run touches.
 */
#pragma once

#include "capture/keep/process_files.h"
#include "capture/keep/store.h"
#include "capture/secret/secrets.h"

/* A named input as it was. */
struct held_file {
	char *path;
	struct stat status;
	char *bytes; /* a small file's contents, or NULL */
	int fd;	     /* a large file, which survives being deleted or replaced; or -1 */
};

struct snapshot {
	const struct record *record;
	const struct secrets *secrets;
	struct store *store; /* where a traced file goes before it is changed; NULL keeps none */

	/* For each listed folder: its path, each name, and an empty string, all NUL-terminated. */
	struct buf listing;
	struct {
		VEC_OF(struct held_file);
	} held;
	struct process_files sampled;
	struct manifest touched;
	uint64_t touched_bytes; /* kept so far, against the budget */
};

#define cleanup_snapshot cleanup(snapshot_release)

/* Fills in a snapshot whose first three members are set. It never fails; it only knows less. */
void snapshot_take(struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);

/* Stores any held contents in the record, for `seal` to use if the recorder is killed. */
void snapshot_save(const struct snapshot *snapshot);
/* Reads what snapshot_save stored, if anything. */
void snapshot_load(struct snapshot *snapshot);

enum access {
	ACCESS_LOOK,	/* stat, access, readlink */
	ACCESS_READ,	/* opened for reading */
	ACCESS_RUN,	/* executed */
	ACCESS_CHANGE,	/* opened for writing with its contents, renamed, or otherwise altered */
	ACCESS_REPLACE, /* created, truncated, deleted or renamed over: its contents go unread */
};

#define MOST_TOUCHED 200000
/* Among the touched: an absent path that was looked for. A folder that was read is `listed`. */
#define REASON_MISSED "looked for"

/*
 * The run is about to do this to a path that has no link among its folders (see path_follow). If
 * it names a link, the link itself is meant. Call it before the system call goes ahead.
 */
void snapshot_touch(struct snapshot *snapshot, const char *real, enum access access);
