/* The files of two runs, as their manifests describe them. */
#pragma once

#include "capture/conditions/difference.h"
#include "capture/record/record.h"

void files_compare(const struct record *a, const struct record *b, struct differences *out);

/* "12 KiB, sha256 0123456789ab", "a link to v2" or the like; NULL if there was nothing. */
char *entry_describe(const struct entry *entry);
/* Whether the manifest shows that there was nothing at `path` when its run began. */
bool manifest_shows_absent(const struct manifest *manifest, const char *path);
