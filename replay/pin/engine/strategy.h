/* How a seed, or a list, chooses where to depart from the plain order of threads. */
#pragma once

#include "replay/pin/engine/tracer.h"

/* This seed forces nothing, and so gives the plain order. */
#define PLAIN_SEED 1

/* Neither is set if the thread goes on. */
struct choice {
	struct thread *next;
	int64_t delay_ns;
};

void strategy_start(struct tracer *tracer);
/* `visit` counts the thread's times at its point's place. With `yields`, it can only be delayed. */
struct choice strategy_choose(struct tracer *tracer, struct thread *thread, int visit, bool yields);
