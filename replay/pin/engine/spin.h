/*
 * A thread that runs on and on without reaching a point is computing, or waiting in a spin for a
 * thread that we keep from running. Single-stepping a little tells which, and changes nothing.
 *
 * A spin that leaves the same registers and memory at each turn can be stopped in any turn, and
 * the run is the same. A spin that counts its turns cannot: it is preempted when patience runs
 * out, the run is loose, and its place is logged, so that a later schedule can stop it every turn.
 */
#pragma once

#include "replay/pin/engine/tracer.h"

/* The running thread has reached a point or a system call. */
void spin_reset(struct tracer *tracer);
/* It still runs. Returns whether it should be interrupted for a look. */
bool spin_tick(struct tracer *tracer, const struct thread *thread);
/* Before each instruction of a look, which lasts while this is true. It may set a point. */
bool spin_wants_step(struct tracer *tracer, struct thread *thread);
/* The kind of point that a breakpoint with one of the spin roles is, this time. */
enum point_kind spin_point_kind(struct thread *thread, struct breakpoint *breakpoint);
