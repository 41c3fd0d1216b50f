/*
 * The drift of files. There is one rule: each path that the replay used is set against what is
 * known of that path in the night. What the replay never touched is no drift. docs/verdicts.md
 * explains it.
 *
 * The manifest knows most paths. Of any other, the times that the kernel keeps show whether it has
 * changed since the night's run began.
 */
#pragma once

#include "replay/core/plan.h"

/* For a replay that has ended, and whose `used` is filled in. */
void file_drift_add(const struct record *original, const struct changes *changes,
		    const struct plan *plan, struct replay *replay);
/* Whether a tool keeps this file for itself, as a cache or a counter. */
bool path_is_bookkeeping(const struct record *night, const char *path);
