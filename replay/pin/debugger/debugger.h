/*
 * Lets gdb watch a pinned run. gdb cannot attach to a process that is traced already, so the tracer
 * serves its remote protocol. What gdb does counts as no point, draws no number and takes no time,
 * so the run stays the pinned one.
 */
#pragma once

#include "replay/pin/engine/tracer.h"

/* gdb, at the other end of `fd`, is shown the process that failed in the `earlier` run. */
struct observer *debugger_open(struct tracer *tracer, const struct schedule_log *earlier, int fd);
