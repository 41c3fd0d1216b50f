/* Drift that comes from what a record lacks: its job, its hour, its secrets, some of its input. */
#pragma once

#include "replay/core/plan.h"

/* For a replay that has ended. */
void gaps_add_drift(const struct record *original, const struct changes *changes,
		    const struct plan *plan, struct replay *replay);
