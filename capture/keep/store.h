/*
 * A record's files/ folder. Contents that another record in the same root already holds are
 * hard-linked from there, and only new contents count against the root's quota. There is no pool:
 * a record is whole by itself, and deleting it frees whatever no other record shares.
 */
#pragma once

#include "capture/keep/root_index.h"
#include "capture/record/record.h"

/* Another record, from which files may be linked. */
struct sibling {
	char *name;
	int folder; /* its files/, or -1 if that is gone or is another user's */
};

struct store {
	char *record_dir;
	char *folder;
	uint64_t quota;
	mode_t umask;
	gid_t group;

	/* The rest is set up when the first file is added. */
	bool is_open;
	int folder_fd;
	int digest_cache; /* see digest_cache_open */
	struct root_index index;
	struct {
		VEC_OF(struct sibling); /* the one that last had a file comes first */
	} siblings;
};

#define cleanup_store cleanup(store_close)

/* Touches nothing on disk until something is added. */
struct store store_open(const char *record_dir, uint64_t quota);
/* Harmless on a store that is closed already. */
void store_close(struct store *store);

/*
 * Keep contents that have this digest, no more readable than a source with this `status`.
 * -EDQUOT is over the quota, and -ESTALE is a file that changed while it was copied.
 */
int store_add_file(struct store *store, int fd, const struct stat *status,
		   const struct digest *digest);
int store_add_bytes(struct store *store, const char *bytes, const struct stat *status,
		    const struct digest *digest);
/* The same without the contents at hand. False unless a record in the root has them. */
bool store_add_shared(struct store *store, const struct stat *status, const struct digest *digest);

/* The user's digest cache, open for as long as the store is. */
int store_digest_cache(struct store *store);

/* Gives `to` its own files/ with all that its manifest keeps, from `from` or each `source`. */
int store_adopt(const struct record *from, struct record *to, struct error *err);
/* Removes the contents that the record's manifest does not keep. Write the manifest first. */
int store_drop_unlisted(const struct record *record, struct error *err);
