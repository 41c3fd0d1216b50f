/* Finding the secrets of a command, and finding them again for its record. */
#pragma once

#include "capture/record/record.h"
#include "capture/secret/secrets.h"

/*
 * `plain` and `withheld` name variables that are not, and that are, secret whatever they hold.
 * It also finds secret files, with paths taken from the present directory.
 */
void secrets_find(const struct strv *argv, const struct strv *env, const struct strv *plain,
		  const struct strv *withheld, struct secrets *out);

/* The secrets that a record's argv and environment still hold in the clear. */
void secrets_find_in_record(const struct record *record, const struct strv *withheld,
			    struct secrets *out);
/* The secret files that a record names: as it kept them, and as they are now. */
void secrets_find_files_of(const struct record *record, const struct strv *withheld,
			   struct secrets *out);

/*
 * Takes the values that a record withholds from this process's environment, and reads its secret
 * files as they are now. The names of the values that are not to be had go to `missing`, which may
 * be NULL.
 */
void secrets_recover(const struct record *record, struct secrets *out, struct strv *missing);
