/* Who made a trapped system call. */
#pragma once

#include "base/map.h"
#include "capture/inject/call_table.h"
#include "capture/stacks/unwind.h"
#include "capture/trace/trap.h"

/* A zeroed one is ready, once libdw is loaded. */
struct callers {
	struct unwinder unwinder;
	struct map is_sanitizer; /* by thread and address */
};

void callers_release(struct callers *callers);

/* Whether a sanitizer made the call for itself, to look for leaks or to print a report. */
bool caller_is_sanitizer(struct callers *callers, const struct trap *trap);
/*
 * Fills in the attempt's path. Registers can be read only from a stopped thread, and a thread
 * stops only on its way out of a call: so this usually answers the trap with trap_restart, and the
 * thread makes the same call again. Where ptrace is refused, the path has one frame.
 */
void caller_take_path(struct callers *callers, struct trap *trap, struct attempt *attempt);
