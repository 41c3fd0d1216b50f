/* What people, and bisect, say about an entry. */
#pragma once

#include "analyze/reports/history/sql.h"
#include "base/json.h"

#define QUARANTINE_LIFTED "none"

/* Each member that is set is one step. They are taken in this order. */
struct lifecycle_change {
	bool reopen;
	const char *report;
	bool unclaim;
	const char *owner;
	const char *patch;
	const char *fix_commit;
	int64_t duplicate_of;
	bool not_a_bug;
	const char *quarantine; /* a date, or QUARANTINE_LIFTED */
	const char *note;
};

int lifecycle_apply(struct sql *db, int64_t entry, const struct lifecycle_change *change,
		    struct error *err);

/* The entry that a duplicate, or a duplicate of one, stands for; else `entry` itself. */
int64_t lifecycle_original_of(struct sql *db, int64_t entry);

/* The key under which a stored bisection says when the failure that it explains happened. */
#define BISECTION_FAILED_NS "failed_ns"

/* `result` has the "commit" or "range", "subject" and "confidence" of bisect.json. */
int lifecycle_set_bisection(struct sql *db, int64_t entry, const json_t *result, int64_t failed_ns,
			    struct error *err);

/*
 * Reopens a fixed entry, unless the night's commit is known to lack the fix. For a writer that has
 * just added the failure.
 */
void lifecycle_note_failure(struct sql *db, int64_t entry, int64_t night, const char *commit);
