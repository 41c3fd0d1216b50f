/* The births, wake-ups and deaths of threads, and the queue of those that are ready. */
#pragma once

#include "replay/pin/engine/tracer.h"

/* `parent` is NULL for the first process. The new thread is ready, once it has stopped. */
struct thread *threads_add(struct tracer *tracer, pid_t tid, struct thread *parent);
/* At the stop that reports a successful exec. */
void threads_note_exec(struct tracer *tracer, struct thread *thread);
/*
 * An exec waits until the other threads of the process are reaped, and then takes the leader's id.
 * Call this while one is under way. Returns whether the thread has got its new id.
 */
bool threads_help_exec(struct tracer *tracer, struct thread *thread);

/*
 * Waits until every thread within reach has stopped, has died or sleeps again, so that nothing is
 * under way in the kernel when the next choice is made. Returns how many woke, `caller` apart.
 */
size_t threads_settle(struct tracer *tracer, enum reach reach, const struct thread *caller);

/* Who runs next if nothing is forced. Threads that were forced to stop come last. May be NULL. */
struct thread *threads_next(const struct tracer *tracer, const struct thread *except);
/* The one that has waited longest, for whatever reason. May be NULL. */
struct thread *threads_longest_waiting(const struct tracer *tracer, const struct thread *except);

/* Brings the blocked threads of a process out of their calls. A `pid` of 0 stands for all. */
void threads_stop_blocked(struct tracer *tracer, pid_t pid);
/* Lets a process run on untraced. A `pid` of 0 stands for all. */
void threads_let_go(struct tracer *tracer, pid_t pid);
/* Names the process in the log, unless another explains a failure better. */
void threads_rank_failure(struct tracer *tracer, const struct thread *leader, int wait_status);
void threads_note_end(struct tracer *tracer, const struct thread *leader, int wait_status);
