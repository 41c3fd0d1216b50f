/* Copying a file without its secrets: known values become placeholders, and tokens stars. */
#pragma once

#include "capture/record/record.h"
#include "capture/secret/secrets.h"

/* Whether the file has anything to take out, or a negative error. */
int redact_is_needed(const struct secrets *secrets, const char *path, struct error *err);

/*
 * These create `to`, with the mode and the time of `from`. With `to` NULL they write nothing. They
 * return whether the two differ, or a negative error.
 *
 * A file that stays as it is becomes a hard link.
 */
int redact_file(const struct secrets *secrets, const char *from, const char *to, struct error *err);
/* Only the strings in it change, so it stays valid. */
int redact_json_file(const struct secrets *secrets, const char *from, const char *to,
		     struct error *err);
