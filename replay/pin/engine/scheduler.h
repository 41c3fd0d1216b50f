/* Runs a test's whole process tree under a schedule. */
#pragma once

#include "replay/pin/engine/tracer.h"

/*
 * `tracer->root` has been seized and is about to exec. Returns when it has ended, when the run has
 * hung, or with `tracer->refusal` set. A hung run is left untraced, for its stacks to be taken.
 */
void scheduler_run(struct tracer *tracer, const cpu_set_t *affinity);
