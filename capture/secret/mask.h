/*
 * A secret that the test reads from a file and prints is known only by its shape, or by the text
 * that carries it. Searching for those takes time, so it is done after a failure, and in that
 * failure's replays.
 */
#pragma once

#include "capture/record/record.h"

/*
 * Overwrites each such secret in the record's logs with stars, but for a token's telling prefix. A
 * token that --keep-env let into the record is spared. Returns whether there was any.
 */
bool mask_tokens_in_logs(struct record *record);
/* The same in memory. What starts from `reach` on may be cut off, and is left if it is. */
bool mask_bytes(const struct record *record, char *bytes, size_t length, size_t reach);
/* The same for one file. Returns whether there was any, or a negative errno. */
int mask_file(const struct record *record, const char *path);
