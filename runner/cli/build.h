/* Building today's sources, before a replay with --current. */
#pragma once

#include "capture/record/record.h"

/*
 * Runs `command` here; with NULL, the "build" of the record's refail.json in that file's folder.
 * Its output goes to stderr. Returns 1 if it built, and 0 if there is no command.
 */
int build_workspace(const char *command, const struct record *record, struct error *err);
