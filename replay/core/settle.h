/* Whether changed files that the record did not keep explain why a replay did not reproduce. */
#pragma once

#include "replay/sandbox/sandbox.h"

/* Whether there is anything to settle: a doubt, or a changed file in a folder never listed. */
bool settle_is_needed(const struct sandbox *sandbox);
/*
 * A run never asks for a file that it would have found by a glob, once that has gone. So the
 * changes for a traced replay put an empty one in its place. Returns whether there is any such.
 */
bool settle_add_decoys(const struct sandbox *sandbox, json_t *changes);
/*
 * Makes the changed files that a traced replay used into blocking drift. That replay is `replayed`
 * itself or a later one, in `traced_dir`. False if it left no trace.
 */
bool settle_by_trace(const struct sandbox *sandbox, const struct record *replayed,
		     const char *traced_dir, struct drift *drift);
/* Without a trace, a changed file that the command names must be taken to matter. */
void settle_by_caution(const struct sandbox *sandbox, struct drift *drift);
