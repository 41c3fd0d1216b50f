/* Virtual time: what the test's clocks show, how it passes, and the calls that read it. */
#pragma once

#include "replay/pin/engine/tracer.h"

int64_t clock_read(struct tracer *tracer, clockid_t clock);
/* The virtual time at which a relative or an absolute time comes. NEVER if it is out of reach. */
int64_t clock_deadline(const struct tracer *tracer, clockid_t clock, struct timespec time,
		       bool is_absolute);
bool clock_counts_cpu(clockid_t clock);
/* The earliest of all timers, timeouts and delays, or NEVER. */
int64_t clock_next_deadline(const struct tracer *tracer);
/* Lets the time pass that the thread's point takes. */
void clock_pass_point(struct tracer *tracer, const struct thread *thread);
/* Lets time pass in which no thread gets anywhere. */
void clock_wait(struct tracer *tracer, int64_t ns);

void clock_enter_gettime(struct tracer *tracer, struct thread *thread);
void clock_enter_gettimeofday(struct tracer *tracer, struct thread *thread);
void clock_enter_time(struct tracer *tracer, struct thread *thread);
void clock_leave_times(struct tracer *tracer, struct thread *thread);
void clock_leave_getrusage(struct tracer *tracer, struct thread *thread);

static inline int64_t thread_wakes_at(const struct thread *thread)
{
	if (thread->state == THREAD_DELAYED)
		return thread->delayed_until;
	return thread->state == THREAD_BLOCKED && !thread->is_group_stopped ? thread->deadline
									    : NEVER;
}

static inline bool timespec_is_valid(struct timespec time)
{
	return time.tv_sec >= 0 && time.tv_nsec >= 0 && time.tv_nsec < 1000000000;
}

static inline struct timeval timeval_from_ns(int64_t ns)
{
	return (struct timeval){ ns / 1000000000, ns % 1000000000 / MICROSECOND };
}

static inline struct timespec timespec_from_timeval(struct timeval time)
{
	return (struct timespec){ time.tv_sec, (long)((uint64_t)time.tv_usec * MICROSECOND) };
}
