/*
 * Puts the scheduler between a replay's supervisor and its test:
 *
 *	supervisor ── tracer ── test
 *
 * The supervisor's child becomes the tracer, forks the test, and ends as the test did. It passes
 * the schedule's log back through a file in memory.
 */
#pragma once

#include "capture/process/watcher.h"
#include "capture/record/record.h"
#include "capture/trace/listener.h"

struct pinned_run {
	struct record *record; /* its schedule is followed, and its log is filled in */
	bool wants_stacks;
	int debugger_fd; /* gdb is at its other end; or -1 */
};

/*
 * Add it after every watcher that works in the child, and before those that want the test's process
 * id at the end. It takes the stacks of a crash or a hang itself, as only one tracer can.
 */
void pin_watcher_add(struct watchers *watchers, const struct listener *listener,
		     const struct pinned_run *run);
