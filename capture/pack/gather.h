/* Making a record whole enough for another machine. */
#pragma once

#include "capture/record/record.h"
#include "capture/secret/secrets.h"

/*
 * Writes a copy of `record` into the new folder `dir`, with the files that it only identified
 * added if they are needed and unchanged. `left_out` gets a line for each that cannot go along.
 * Copies in one parent folder share their files.
 */
int pack_gather(const struct record *record, const char *dir, const struct secrets *secrets,
		struct record *ret, struct strv *left_out, struct error *err);
/*
 * Fails, naming the place, if a gathered record holds one of `secrets` or the like of one.
 * `searched` is as for content_of_entry_find_secret.
 */
int pack_check_secrets(const struct record *gathered, const struct secrets *secrets,
		       struct map *searched, struct error *err);
