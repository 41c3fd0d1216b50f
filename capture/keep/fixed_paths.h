/*
 * The absolute paths that a script spells out. Outside the workspace they are the site's: its
 * tools, locks and counters, which a replay shares with every other run. But some are where its
 * results go.
 */
#pragma once

#include "capture/keep/places.h"

/*
 * Appends those outside `workspace`: as NAMED_AS_SITES_OUTPUT if the script may overwrite it, since
 * it does not first read, test or append to it; and else as NAMED_AS_SITES.
 */
void fixed_paths_find(const char *script, const char *workspace, struct named_paths *out);
