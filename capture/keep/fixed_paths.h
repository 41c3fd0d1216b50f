/*
 * The absolute paths that a script spells out. Outside the workspace they are the site's: its
 * tools, locks and counters, which a replay shares with every other run. But some are where its
 * results go.
 */
#pragma once

#include "capture/keep/origin.h"

/*
 * Appends the files outside `workspace` that a record should know: those that the run left alone,
 * and its outputs. A file that the script first reads, tests or appends to is no output.
 */
void fixed_paths_find(const char *script, const char *workspace, const struct timeline *timeline,
		      struct strv *out);
