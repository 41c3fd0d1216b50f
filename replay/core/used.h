/*
 * The paths that a replay used, as a manifest. An entry describes what the replay found there. It
 * is `needed` if its contents were read, `listed` if its names were, and `written` if it was
 * changed. An absent one with REASON_MISSED was looked for in vain.
 */
#pragma once

#include "replay/core/plan.h"

/* Reads what the supervisor saw, by the paths that the night knew. Returns whether it saw all. */
bool used_read(const struct record *replayed, struct manifest *used);
/*
 * The same for a replay that is being judged. Where the supervisor could not see all, every file of
 * the workspace counts as used, since nothing shows that it was not.
 */
void used_load(const struct plan *plan, struct replay *replay);
/* Gives each file that was read its digest, in the plan's manifest, which thereby gains new ones.
 */
void used_identify(struct plan *plan, const struct manifest *used);
/* The unkept files that have gone from a folder whose names the replay read. */
void used_find_gone(const struct record *planned, const struct manifest *used, struct strv *paths);
