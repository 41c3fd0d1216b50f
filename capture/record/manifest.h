/* The files that a run saw, by absolute path, and which of them the record keeps. */
#pragma once

#include <sys/stat.h>

#include "base/json.h"
#include "base/map.h"
#include "base/sha256.h"

#define REASON_OVER_BUDGET "over the budget"
#define REASON_OVER_QUOTA "over the quota"
#define REASON_NOT_READ "not read by its replays"

enum entry_type {
	ENTRY_FILE,
	ENTRY_DIRECTORY,
	ENTRY_LINK,
	ENTRY_OTHER,
};

enum entry_role {
	ROLE_INPUT,    /* there before the run; a file's contents are kept */
	ROLE_IDENTITY, /* there before the run and unchanged by it, but the contents are not kept */
	ROLE_OUTPUT,   /* made by the run, so absent from a replay */
	ROLE_ABSENT,   /* named or looked for, and not there */
	ROLE_UNKNOWN,  /* changed before it could be kept, or of uncertain origin */
};

struct entry {
	char *path; /* absolute, with no link among its folders */
	enum entry_type type;
	enum entry_role role;
	mode_t mode; /* permission bits */
	uint64_t size;
	int64_t mtime_ns;
	uint64_t inode;	      /* 0 if unknown; hard links share it */
	struct digest digest; /* always known for a kept file, sometimes for another */
	char *target;	      /* of a link */
	char *reason;	      /* why a file is not kept: "over the budget", "holds a secret", … */

	bool needed;  /* certainly used: the program, a library, a named or a traced file */
	bool library; /* the interpreter or a shared library of the program */
	bool system;  /* part of the operating system */
	bool listed;  /* a folder all of whose children are entries too */
	bool written; /* the run created, changed or deleted it */
	bool fifo;    /* of ENTRY_OTHER: a named pipe, which a replay can make anew */

	/* An unkept file of which the run saw the name and the status, but never the contents. */
	bool name_only;

	/* What the file system that holds it was like when the run had failed. */
	bool read_only;
	bool no_exec;
	bool disk_full;

	char *source; /* never stored: a file that stands in for files/<digest> */
};

struct manifest {
	VEC_OF(struct entry);
	/* A hash table of positions from 1. A map would copy each path, and there can be 200,000.
	 */
	uint32_t *slots;
	size_t slot_count;
};

/* Both results stay valid until the next manifest_add. A new entry has only its path. */
struct entry *manifest_find(const struct manifest *manifest, const char *path);
struct entry *manifest_add(struct manifest *manifest, const char *path, bool *ret_is_new);
/* Stores a copy of `entry`, in place of any with its path. */
struct entry *manifest_put(struct manifest *manifest, const struct entry *entry);
void manifest_copy(struct manifest *to, const struct manifest *from);
void manifest_release(struct manifest *manifest);

void entry_set_status(struct entry *entry, const struct stat *status);
/* The entry's own path if it is a folder that the run found, and else the folder that holds it. */
ALLOCATES char *entry_folder(const struct entry *entry);

static inline bool entry_is_kept_file(const struct entry *entry)
{
	return entry->type == ENTRY_FILE &&
	       (entry->role == ROLE_INPUT ||
		(entry->role == ROLE_UNKNOWN && digest_known(&entry->digest)));
}

/* Whether the path existed when the run began. */
static inline bool entry_existed(const struct entry *entry)
{
	return entry->role != ROLE_OUTPUT && entry->role != ROLE_ABSENT;
}

bool entry_had_no_room(const struct entry *entry);
/* Whether the run is known to need this file, and a replay must take it from the machine. */
bool entry_is_left_out(const struct entry *entry);
/* "PATH (SIZE, REASON)" */
ALLOCATES char *entry_describe_left_out(const struct entry *entry);

json_t *entry_to_json(const struct entry *entry);
/* Replaces the file in one step. */
int manifest_write(const struct manifest *manifest, const char *path, struct error *err);
/* Fills an empty one. Refuses a path that could lead a replay to write outside its own folder. */
int manifest_read(const char *path, struct manifest *manifest, struct error *err);
