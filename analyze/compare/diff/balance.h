/* The lines that one console has had more often than the other so far, by their hashes. */
#pragma once

#include "base/macros.h"

/* 96 MiB of entries, and half as much again while the table grows. */
#define BALANCE_LIMIT (3 * MIB)

struct balance_entry {
	uint64_t hash;	   /* 0 in a free slot */
	int64_t surplus;   /* positive if A has had more */
	uint64_t position; /* of the first of them, in the console that has more */
};

struct balance {
	struct balance_entry *slots;
	size_t capacity;
	size_t count;
	/* Lines that came when the table was full: how many, and the signed sum of their hashes. */
	uint64_t untracked[2];
	uint64_t untracked_sum;
};

#define cleanup_balance cleanup(balance_release)

/* `sign` is 1 for a line of A and -1 for one of B. */

/* If the other console has a surplus of this line, takes one off it and returns true. */
bool balance_cancel(struct balance *balance, uint64_t hash, int sign);
void balance_add(struct balance *balance, uint64_t hash, int sign, uint64_t position);
/* Whether both consoles have had the same lines. It holds beyond the limit too. */
bool balance_is_even(const struct balance *balance);
void balance_release(struct balance *balance);
