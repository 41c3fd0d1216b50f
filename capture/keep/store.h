/*
 * A record's files/ folder. Contents that a sibling record already holds are hard-linked from
 * there, and only new contents count against the quota of their common root. There is no index
 * and no pool: removing a record is all it takes to free its share.
 */
#pragma once

#include "capture/record/record.h"

struct store {
	char *record_dir;
	char *folder;
	uint64_t quota;
	uint64_t added; /* bytes that this record brought to the root */
	mode_t umask;

	bool knows_siblings;
	struct strv siblings; /* their files/ folders, the newest first */
	uint64_t used;	      /* by the siblings; counted when first needed */
	bool knows_used;
};

#define cleanup_store cleanup(store_close)

/* Touches nothing on disk until something is added. */
struct store store_open(const char *record_dir, uint64_t quota);
void store_close(struct store *store);

/*
 * Keep contents that have this digest, no more readable than a source with this `status`.
 * -EDQUOT is over the quota, and -ESTALE is a file that changed while it was copied.
 */
int store_add_file(struct store *store, int fd, const struct stat *status,
		   const struct digest *digest);
int store_add_bytes(struct store *store, const char *bytes, const struct stat *status,
		    const struct digest *digest);

/* Gives `to` its own files/ with all that its manifest keeps, taken from `from` or each `source`.
 */
int store_adopt(const struct record *from, struct record *to, struct error *err);
