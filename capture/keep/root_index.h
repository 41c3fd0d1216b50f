/*
 * What the records in one folder, their root, keep between them: how many bytes, and which record
 * has which contents. It is one hidden file in the root, so that a failure need not visit the
 * other records.
 *
 * The index holds no contents and may be deleted at any time: it is then made anew from the
 * records. Its total is never too low, since records that are deleted by hand stay in it until the
 * quota seems full. Only then are they looked for.
 *
 * Recorders take turns by byte-range locks, which also work on NFS. Where locks fail, contents may
 * be stored twice and the quota is approximate, but every record is whole.
 */
#pragma once

#include "base/sha256.h"
#include "base/strv.h"

/* The file's name is this and a user id. */
#define ROOT_INDEX_PREFIX ".kept-index-"

struct root_index {
	char *root;
	char *own; /* the name of the record that is being written */
	int fd;
	uint64_t inode;
	uint32_t own_offset; /* where `own` stands in the list of records */
	uint64_t used;	     /* as last read */
	bool has_counted;    /* a recorder counts the root at most once */
	bool has_sampled;
	bool has_waited_out_lock;
};

/*
 * Enters the record, whose files/ must exist. Appends to `recent` the names of the few records
 * that kept files last, the newest first. It never fails: at worst the index is private.
 */
void root_index_open(struct root_index *index, const char *record_dir, struct strv *recent);
/* A record that is alone in its root leaves no index behind. Harmless on a zeroed one. */
void root_index_close(struct root_index *index);

/* Between these two, no other recorder stores contents with this digest. */
void root_index_lock(struct root_index *index, const struct digest *digest);
void root_index_unlock(struct root_index *index, const struct digest *digest);

/* The name of a record that probably has these contents, or NULL. */
char *root_index_holder(const struct root_index *index, const struct digest *digest);
void root_index_set_holder(const struct root_index *index, const struct digest *digest);

/* Adds `size` to the root's total, unless that would pass the quota. */
bool root_index_charge(struct root_index *index, uint64_t size, uint64_t quota);
void root_index_refund(struct root_index *index, uint64_t size);

/* Call after freeing kept files in `root`, so that the next failure counts what is left. */
void root_index_discard(const char *root);
