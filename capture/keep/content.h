/* Keeping the contents of one file, unless they are secret. */
#pragma once

#include "capture/keep/store.h"
#include "capture/secret/secrets.h"

/* A file's contents: in memory, or else behind a descriptor. */
struct content {
	const char *bytes;
	int fd;
	struct stat status;
};

/*
 * Sets the entry's digest, and its role to ROLE_INPUT; or to ROLE_IDENTITY, with the reason.
 * With `secrets` NULL it is kept whatever it holds.
 */
void content_keep(struct store *store, const struct secrets *secrets, const struct content *content,
		  struct entry *entry);
/* The same for the file that is at the entry's path now. */
void content_keep_present(struct store *store, const struct secrets *secrets, struct entry *entry);

void entry_leave_out(struct entry *entry, const char *reason);
