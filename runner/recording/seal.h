/* The last steps of a recording: classify the run, keep its files if it failed, and publish. */
#pragma once

#include "capture/keep/snapshot.h"

/* Takes a record that has ended. `snapshot` is of that record, and has its store. `is_own` says
 * that this process recorded it, and so still has its stdin and its host. */
int seal_record(struct record *record, const struct snapshot *snapshot, bool is_own,
		struct error *err);
/* The same for a record whose recorder is gone. Secrets come from this process's environment. */
int seal_abandoned(struct record *record, struct error *err);
/* Removes the held inputs, which a sealed record no longer needs. */
void seal_drop_snapshot(const struct record *record);
