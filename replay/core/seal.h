/* Makes what the supervisor wrote into a whole record. */
#pragma once

#include "replay/core/plan.h"

/*
 * Fills in the replay's `record`, `analysis` and `used`. A disposable replay is sealed only in
 * memory. Any other that failed keeps the files that it ran with, as a recorded failure does.
 */
int replay_seal(struct plan *plan, const char *out, bool disposable, struct replay *replay,
		struct error *err);
