/* Where the processes of a replay died or hung, from the stacks that were taken inside them. */
#pragma once

#include "analyze/reports/coverage/coverage.h"
#include "replay/experiments/coverage/replay_files.h"

/* Adds to `coverage->stops` the stacks in `dir`, with their functions and lines. */
void stops_read(const char *dir, const struct replay_files *files, struct coverage *coverage);
