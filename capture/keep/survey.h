/* After a run: lists the files that it saw, and keeps the ones that a replay will need. */
#pragma once

#include "capture/keep/snapshot.h"

#define MOST_SURVEYED 5000
#define MOST_KEPT_UNASKED 2000

enum survey_depth {
	SURVEY_KEEP_ALL,
	/* Only what the snapshot holds: for a replay, which finds the other files in their places.
	 */
	SURVEY_KEEP_HELD,
};

/* Fills in `manifest`, and the snapshot's store. A file that cannot be kept has a reason. */
void survey_files(const struct snapshot *snapshot, enum survey_depth depth,
		  struct manifest *manifest);
