/*
 * Names and shapes never give away every secret. So before a record leaves the machine, each value
 * in its argv and environment that looks generated is treated as one that may be secret.
 */
#pragma once

#include "capture/record/record.h"
#include "capture/secret/secrets.h"

struct random_value {
	char *name; /* a variable's, or "argument 2" */
	char *use;  /* why the run may need it, such as "named in /src/test.sh"; or NULL */
};

struct random_values {
	VEC_OF(struct random_value);
};

#define cleanup_random_values cleanup(random_values_release)

/*
 * Lists those that are no path, seed or commit id, and adds to `unused` the ones that can be
 * withheld without harm to a replay. The record must be gathered, so that its files are at hand.
 * `searched` remembers, from one record to the next, which large files have no use for which.
 */
void random_values_find(const struct record *gathered, struct map *searched,
			struct random_values *out, struct secrets *unused);
void random_values_release(struct random_values *values);
