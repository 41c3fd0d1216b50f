/* Replays records while their workspace exists, completes them, and stores what that showed. */
#pragma once

#include "replay/experiments/stability/stability.h"

struct verify_options {
	size_t replays;		/* of each record */
	double watch;		/* seconds of a longer run that are replayed; 0 for all of it */
	bool keeps_all;		/* drop no file */
	struct changes changes; /* how the replays are hosted and judged */
};

struct verified_record {
	struct stability stability;
	struct verification verification; /* not present unless a replay was run */
	size_t added_files;
	size_t dropped_files;
	uint64_t kept_bytes;
	size_t noise_patterns;
	char *unchanged_because; /* why the result is not stored in the record, or NULL */
};

struct verified_records {
	VEC_OF(struct verified_record);
};

/* Appends one result for each path, also for one that is damaged or that time ran out for. */
void verify_records(struct replay_pool *pool, const struct verify_options *options,
		    char *const *paths, size_t count, struct verified_records *out);
/* Appends the result for a record that cannot be replayed. */
void verified_records_add_trouble(struct verified_records *results, const char *path,
				  const char *trouble);
void verified_records_release(struct verified_records *results);

json_t *verified_record_to_json(const struct verified_record *result);
