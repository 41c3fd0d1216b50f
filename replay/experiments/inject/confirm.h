/* The last step of a sweep: a bug becomes a record, which is then replayed. */
#pragma once

#include "replay/experiments/inject/sweep.h"

/* Sets the bug's record and counts, as far as the pool's time allows. */
int sweep_confirm(const struct sweep_plan *plan, struct replay_pool *pool, struct sweep *sweep,
		  struct bug *bug, struct error *err);
