/*
 * Where a file that is here now came from, as seen from a run that is over. The listing made before
 * the run decides where it can; elsewhere the file's birth and change times do.
 */
#pragma once

#include "capture/keep/snapshot.h"

enum origin {
	ORIGIN_BEFORE,	  /* there before the run, and untouched since */
	ORIGIN_CREATED,	  /* made during the run */
	ORIGIN_CHANGED,	  /* there before, and changed or replaced during the run */
	ORIGIN_UNCERTAIN, /* last written in the very clock tick in which the run began */
	ORIGIN_LATER,	  /* written after the run */
	ORIGIN_MISSING,
};

struct timeline {
	int64_t start;
	int64_t end;
	bool start_is_exact; /* nothing from before the run bears the start's own time */
	struct map listed;   /* the folders of the snapshot's listing */
	struct map existed;  /* every path of that listing */
};

#define cleanup_timeline cleanup(timeline_release)

struct timeline timeline_of(const struct snapshot *snapshot);
void timeline_release(struct timeline *timeline);

/* Does not follow a link. Fills in `status` unless the file is missing. */
enum origin timeline_origin(const struct timeline *timeline, const char *path, struct stat *status);

/* Dates the start of a run by the clock that stamps files, using one that was just created. */
void timeline_mark_start(struct record *record, int fd);
void timeline_mark_end(struct record *record, int fd);
