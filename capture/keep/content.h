/* Keeping the contents of one file, unless they are secret. */
#pragma once

#include "capture/keep/store.h"
#include "capture/secret/secrets.h"

#define REASON_SECRET "holds a secret"
#define REASON_PRIVATE "private"
#define REASON_UNREADABLE "unreadable"

/* A file's contents: in memory, or else behind a descriptor. */
struct content {
	const char *bytes;
	int fd;
	struct stat status;
};

/*
 * Sets the entry's digest, and its role to ROLE_INPUT; or to ROLE_IDENTITY, with the reason.
 * With `secrets` NULL it is kept whatever it holds. With `content` NULL it is the file
 * that is at the entry's path now.
 */
void content_keep(struct store *store, const struct secrets *secrets, const struct content *content,
		  struct entry *entry);
/*
 * Keeps a file without opening it, if an earlier failure in the root kept it and its `status` is
 * the same as then. Otherwise it returns false and changes nothing. content_keep tries this first;
 * a caller that has the status already saves a system call.
 */
bool content_keep_known(struct store *store, const struct secrets *secrets,
			const struct stat *status, struct entry *entry);

void entry_leave_out(struct entry *entry, const char *reason);

/*
 * The name of one of `secrets` that the contents hold, or NULL. In text of at most
 * `largest_by_shape` bytes it also finds tokens and carried secrets, and returns their kind.
 * What cannot be read cannot be cleared, and gives REASON_UNREADABLE.
 */
const char *content_find_secret(const struct content *content, const struct secrets *secrets,
				uint64_t largest_by_shape);
/* The same for all of the file at `path`. One that is not there holds none. */
const char *content_of_file_find_secret(const char *path, const struct secrets *secrets);
/*
 * The same for a kept file. The records of a root keep much the same files, so `searched` remembers
 * the contents that are clean.
 */
const char *content_of_entry_find_secret(const struct record *record, const struct entry *entry,
					 const struct secrets *secrets, struct map *searched);
