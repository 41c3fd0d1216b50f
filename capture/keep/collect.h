/* After a run: lists the files that it saw, and keeps the ones that a replay will need. */
#pragma once

#include "capture/keep/snapshot.h"

#define MOST_SURVEYED 5000
#define MOST_KEPT_UNASKED 2000

enum collect_mode {
	COLLECT_CONTENTS,
	/* Only what the snapshot holds: for a replay, which finds the other files in their places.
	 */
	COLLECT_IDENTITIES,
};

/* Fills in `manifest`, and the snapshot's store. A file that cannot be kept has a reason. */
void collect_files(const struct snapshot *snapshot, enum collect_mode depth,
		   struct manifest *manifest);
