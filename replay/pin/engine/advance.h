/* Runs one thread as far as its next point. */
#pragma once

#include "replay/pin/engine/tracer.h"

/* Returns when the thread has a point, is no longer ready, or the run cannot go on. */
void advance(struct tracer *tracer, struct thread *thread);
