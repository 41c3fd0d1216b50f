/*
 * Stopping one thread for a moment with ptrace, to read its registers.
 *
 * Nothing here calls waitpid, so no exit status is ever taken from the run's main loop. If the
 * thread is one that we trace already, that loop sees the stop too, and it resumes the thread.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct hold {
	pid_t tid;
	bool attached; /* for this hold alone */
};

/* Asks the thread to stop. False if ptrace is refused, or another tracer has the thread. */
bool hold_request(pid_t tid, struct hold *ret);
/* The same for a thread that we trace already; false for any other. */
bool hold_request_traced(pid_t tid, struct hold *ret);
/* False if the thread died, or sleeps in the kernel and cannot be woken. */
bool hold_wait(const struct hold *hold);
/* Lets the thread go as it was before the hold. */
void hold_release(const struct hold *hold);
/* Stops tracing a stopped thread, whenever that began. A signal on its way still arrives. */
void hold_detach(const struct hold *hold);

/* ptrace, for the requests whose last argument is a number. */
long ptrace_with(int request, pid_t tid, unsigned long number);

/* Whether this process may attach to its children. */
int ptrace_probe(struct error *err);
