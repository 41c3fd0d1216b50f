/* After a run: lists the files that it may have used, and keeps those that a replay will need. */
#pragma once

#include "capture/keep/snapshot.h"

enum collect_mode {
	COLLECT_CONTENTS,
	/* Keeps only what the snapshot holds. A replay finds the other files in their places. */
	COLLECT_IDENTITIES,
};

/* Fills in `manifest`, and the snapshot's store. A file that is not kept has a reason. */
void collect_files(const struct snapshot *snapshot, enum collect_mode mode,
		   struct manifest *manifest);
