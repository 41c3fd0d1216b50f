/* Calls that wait. Each enters the kernel without its timeout, which then runs on virtual time. */
#pragma once

#include "replay/pin/engine/tracer.h"

/* Both do nothing for a call that has no timeout. */
void timeouts_enter(struct tracer *tracer, struct thread *thread);
void timeouts_leave(struct tracer *tracer, struct thread *thread);
/* Ends the delays and interrupts the calls whose time has come. Returns whether there were any. */
bool timeouts_expire(struct tracer *tracer);

bool futex_call_waits(const struct call *call);
/* Whether it may wake a thread without counting that in its result. */
bool futex_call_hands_over(const struct call *call);
