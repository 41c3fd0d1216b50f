/* Makes what the supervisor wrote into a whole record. */
#pragma once

#include "replay/core/plan.h"

/*
 * Fills in the replay's `record`, `analysis` and `used`, in memory. The record takes over the
 * plan's manifest, which the plan goes on to read.
 */
int replay_seal(struct plan *plan, const char *out, bool disposable, struct replay *replay,
		struct error *err);
/*
 * Writes the record of a replay that is not disposable, once it has been judged. One that failed
 * keeps the files that it ran with, as a recorded failure does.
 */
int replay_store(const struct plan *plan, struct replay *replay, struct error *err);
