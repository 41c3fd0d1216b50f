/* What the replays of one record have used, taken together. */
#pragma once

#include "replay/trials/pool.h"

struct usage {
	struct manifest paths; /* as replay/core/used.h describes them */
	/* The paths that blocked a replay, since they are not as the night had them. */
	struct strv drifted;
	struct strv drift_notes; /* "PATH (HOW)", parallel to `drifted` */
	bool has_gap;		 /* a replay could not be watched throughout */
	bool came_back;		 /* a replay had the recorded outcome */
};

#define cleanup_usage cleanup(usage_release)

/* A trial that is not done adds nothing. */
void usage_add(struct usage *usage, const struct trial *trial);
/* Whether the path, or a folder above it, has drifted. */
bool usage_doubts(const struct usage *usage, const char *path);
void usage_release(struct usage *usage);
