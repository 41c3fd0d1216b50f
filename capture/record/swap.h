/*
 * Replacing a record's folder with a changed copy, so that a kill at any moment leaves the old
 * record or the new. The copy is made in a hidden folder beside it.
 */
#pragma once

#include "base/error.h"

struct swap {
	char *dir;
	char *holder; /* the hidden folder */
	char *copy;   /* for the caller to create */
	int lock;
};

#define cleanup_swap cleanup(swap_release)

/* `dir` is resolved. Swaps in one parent folder take turns. Release it also after an error. */
int swap_begin(const char *dir, struct swap *ret, struct error *err);
/* Puts the copy in place, and removes the old record. */
int swap_commit(struct swap *swap, struct error *err);
void swap_release(struct swap *swap);

/* Finishes what killed swaps left beside `path` and under it. Call before looking for records. */
int swap_recover(const char *path, struct error *err);
