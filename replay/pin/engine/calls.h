/* What the scheduler does at the entry and the exit of each system call. */
#pragma once

#include "replay/pin/engine/tracer.h"

/* The thread has stopped at a call's entry. Sets its point, if the call is one. */
void calls_arrive(struct tracer *tracer, struct thread *thread);
/* The thread is about to make the call. */
void calls_enter(struct tracer *tracer, struct thread *thread);
/* The thread has stopped at the call's exit. */
void calls_leave(struct tracer *tracer, struct thread *thread);

/* The flags of a call that creates a thread or a process; 0 for any other. */
uint64_t call_clone_flags(const struct thread *thread);
