/* The last steps of a recording: classify the run, keep its files if it failed, and publish. */
#pragma once

#include "analyze/logs/scan/follower.h"
#include "capture/keep/snapshot.h"

/*
 * Takes an ended record that this process recorded, and so still has the stdin and the host of.
 * `snapshot` is of that record, and has its store. `follower` may be NULL.
 */
int seal_own(struct record *record, const struct snapshot *snapshot, struct follower *follower,
	     struct error *err);
/* The same for a record whose recorder is gone. Secrets come from this process's environment. */
int seal_abandoned(struct record *record, struct error *err);
/* Removes the held inputs, which a sealed record no longer needs. */
void seal_drop_snapshot(const struct record *record);
