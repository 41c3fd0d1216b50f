/* The first step of a sweep: one replay without faults, which lists the call paths. */
#pragma once

#include "replay/experiments/inject/sweep.h"

/* Sets the sweep's probes, baseline and timeout; or its obstacle. */
int sweep_survey(const struct sweep_plan *plan, struct replay_pool *pool, struct sweep *sweep,
		 struct error *err);
