/*
 * The absolute paths that a script spells out. Outside the workspace they are the site's: its tools,
 * locks and counters, which a replay shares with every other run. But some are where its results go.
 */
#pragma once

#include "base/strv.h"

/* Appends those that the script may overwrite: it does not first read, test or append to them. */
void fixed_paths_overwritten(const char *script, struct strv *out);
