/* Folders that were read-only, noexec or full in the recorded run, which a cover is not. */
#pragma once

#include "replay/sandbox/sandbox.h"

/* Sets `restricted`, once the areas are chosen. */
void restrictions_note(struct sandbox *sandbox);
/* For a view that is being built: gives each folder of the areas the mount flags that it had. */
int restrictions_restore(const struct sandbox *sandbox, struct error *err);

/* The entry that tells what the file system under a recorded path was like, or NULL. */
const struct entry *restrictions_find(const struct sandbox *sandbox, const char *path);
