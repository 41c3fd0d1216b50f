/* What the history knows of some failures, for the reports and for bisect. */
#pragma once

#include "analyze/reports/history/identity.h"
#include "analyze/reports/history/store.h"
#include "base/json.h"

/*
 * Makes an array with an item for each failure: null, or its entry in the history at `path`, as
 * `history show --json` prints it. There, "original" is the entry's own number, or that of the one
 * which it duplicates, whose quarantine then holds for it too.
 *
 * A missing file is an error, so check for one that the user did not name.
 */
int history_lookup(const char *path, const struct failure *failures, size_t count, json_t **ret,
		   struct error *err);

/* The entry that a user means by its number, a record, a group key or the name of a test. */
int history_find(struct sql *db, const char *word, int64_t *ret, struct error *err);
