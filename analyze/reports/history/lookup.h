/* What the history knows of some failures, for the reports and for bisect. */
#pragma once

#include "analyze/reports/history/store.h"
#include "base/json.h"

/*
 * Makes an object from each of the group keys that the history at `path` knows (see history_path)
 * to its entry, as `history show --json` prints it. The main keys of an entry:
 *
 *	id, title
 *	status      "new", "returned", "known" or "fixed"
 *	pattern     "regression", "unstable", "configuration" (see only_with) or "from-start"
 *	state       "detected", "reported", "claimed", "patch", "fixed", "reopened", "duplicate"
 *	            or "not-a-bug"; with owner, report, patch and fix_commit, each text or null
 *	last_good, first_bad   {"date", "commit", "started_ns"} or null
 *	bisection   {"commit", "subject", "confidence"} or null
 *	nights      the strip, oldest first: {"date", "commit", "failed", "passed"}
 *
 * A missing file is an error, so check for one that the user did not name.
 */
int history_lookup(const char *path, const struct strv *groups, json_t **ret, struct error *err);

/* The entry that a user means by its number, a record, a group key or the name of a test. */
int history_find(struct sql *db, const char *word, int64_t *ret, struct error *err);
