/* The log of who gave way to whom, with source lines, from which a race is explained. */
#pragma once

#include "replay/pin/engine/tracer.h"

void steps_leave(struct tracer *tracer, struct thread *thread, enum step_reason reason,
		 int64_t delay_ns);
void steps_enter(struct tracer *tracer, struct thread *thread);
/* The running thread is at a point, which may show the function that it runs. */
void steps_pass_point(struct tracer *tracer, struct thread *thread);
/* At the stop in which `parent` has created `child`. */
void steps_note_birth(struct tracer *tracer, struct thread *parent, struct thread *child);
/* The run has hung, and its blocked threads have been stopped: logs where they wait. */
void steps_finish(struct tracer *tracer);
