/* Filling the staging tree from the manifest. */
#pragma once

#include "replay/sandbox/sandbox.h"

/* Copies the kept files, checking each one's digest, and compares the unkept ones with today's. */
int stage_entries(struct sandbox *sandbox, struct error *err);
/* Creates the staged folder for a recorded path, and those above it. */
int stage_folder(const struct sandbox *sandbox, const char *path, struct error *err);
/* Gives the folders their recorded modes and times, once nothing more is to be put in them. */
void stage_seal_folders(const struct sandbox *sandbox);
