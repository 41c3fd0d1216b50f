#include "replay/pin/engine/clock.h"

#include <sys/resource.h>
#include <sys/times.h>

#include "base/clock.h"

#define UPTIME_AT_START (100000 * NS_PER_SECOND)
#define LATEST_SECOND (INT64_C(1) << 32)
#define POINT_NS (2 * MICROSECOND)
/* Threads that work until a sleeper wakes would cost a million stops for each second. */
#define LONG_BUSY_POINTS 4000
#define LONG_BUSY_POINT_NS (25 * MICROSECOND)
/* So would a loop that polls the clock. After this many turns each takes longer than the last. */
#define PATIENT_POLLS 32
#define POLLS_FOR_DOUBLING 4
#define LONGEST_POLL_NS MILLISECOND
#define LONGEST_SPIN_NS (100 * MILLISECOND)

bool clock_counts_cpu(clockid_t clock)
{
	return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

static int64_t value_at_start(const struct tracer *tracer, clockid_t clock)
{
	int64_t start = (int64_t)(tracer->schedule->chance[CHANCE_CLOCK] %
				  (uint64_t)(LATEST_SECOND * NS_PER_SECOND));

	if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ||
	    clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI)
		return start;
	return UPTIME_AT_START + start % NS_PER_SECOND;
}

int64_t clock_read(struct tracer *tracer, clockid_t clock)
{
	if (clock_counts_cpu(clock))
		return MILLISECOND + tracer->time.now - tracer->time.waited;
	tracer_note_chance(tracer, CHANCE_CLOCK);
	return value_at_start(tracer, clock) + tracer->time.now;
}

int64_t clock_deadline(const struct tracer *tracer, clockid_t clock, struct timespec time,
		       bool is_absolute)
{
	if (time.tv_sec >= LATEST_SECOND)
		return NEVER;
	return timespec_to_ns(time) +
	       (is_absolute ? -value_at_start(tracer, clock) : tracer->time.now);
}

static int64_t next_deadline(const struct tracer *tracer, bool *ret_is_sleep)
{
	int64_t next = NEVER;

	vec_foreach(timer, &tracer->time.timers)
		next = MIN_OF(next, timer->deadline);
	*ret_is_sleep = false;
	vec_foreach(thread, &tracer->threads) {
		if (thread_wakes_at(*thread) >= next)
			continue;
		next = thread_wakes_at(*thread);
		*ret_is_sleep = (*thread)->state == THREAD_DELAYED || (*thread)->call.is_sleep;
	}
	return next;
}

int64_t clock_next_deadline(const struct tracer *tracer)
{
	bool is_sleep;

	return next_deadline(tracer, &is_sleep);
}

static bool all_ready_threads_poll(const struct tracer *tracer)
{
	vec_foreach(thread, &tracer->threads)
		if ((*thread)->state == THREAD_READY && !(*thread)->polls)
			return false;
	return true;
}

void clock_pass_point(struct tracer *tracer, const struct thread *thread)
{
	struct virtual_time *time = &tracer->time;
	enum point_kind kind = thread->point.kind;
	bool is_sleep;
	int64_t room = MAX_OF(next_deadline(tracer, &is_sleep), time->now) - time->now;
	int64_t ns =
		++time->busy_points > LONG_BUSY_POINTS && is_sleep ? LONG_BUSY_POINT_NS : POINT_NS;

	if (!all_ready_threads_poll(tracer))
		time->idle_points = 0;
	else if (kind >= POINT_POLL && ++time->idle_points > PATIENT_POLLS)
		ns = POINT_NS << MIN_OF((time->idle_points - PATIENT_POLLS) / POLLS_FOR_DOUBLING,
					20);
	ns = MIN_OF(ns, kind == POINT_POLL ? LONGEST_POLL_NS : LONGEST_SPIN_NS);
	ns = MAX_OF(MIN_OF(ns, room), POINT_NS);
	time->now += ns;
	time->waited += kind > POINT_POLL ? ns : 0;
}

void clock_wait(struct tracer *tracer, int64_t ns)
{
	tracer->time.now += ns;
	tracer->time.waited += ns;
	tracer->time.busy_points = 0;
}

void clock_enter_gettime(struct tracer *tracer, struct thread *thread)
{
	clockid_t clock = (clockid_t)thread->call.arguments[0];

	if (clock > CLOCK_TAI)
		return;
	struct timespec now = timespec_from_ns(clock_read(tracer, clock));

	call_answer_with(thread, thread->call.arguments[1], &now, sizeof(now));
}

void clock_enter_gettimeofday(struct tracer *tracer, struct thread *thread)
{
	struct timeval now = timeval_from_ns(clock_read(tracer, CLOCK_REALTIME));
	const int zone[2] = { 0 };

	call_answer_with(thread, thread->call.arguments[1], zone, sizeof(zone));
	call_answer_with(thread, thread->call.arguments[0], &now, sizeof(now));
}

void clock_enter_time(struct tracer *tracer, struct thread *thread)
{
	time_t now = clock_read(tracer, CLOCK_REALTIME) / NS_PER_SECOND;

	call_answer_with(thread, thread->call.arguments[0], &now, sizeof(now));
	if (thread->call.result == 0)
		thread->call.result = now;
}

void clock_leave_times(struct tracer *tracer, struct thread *thread)
{
	int64_t tick = NS_PER_SECOND / sysconf(_SC_CLK_TCK);
	struct tms used = { .tms_utime = clock_read(tracer, CLOCK_PROCESS_CPUTIME_ID) / tick };

	space_write(thread->space, thread->call.arguments[0], &used, sizeof(used));
	thread->call.result = clock_read(tracer, CLOCK_MONOTONIC) / tick;
}

void clock_leave_getrusage(struct tracer *tracer, struct thread *thread)
{
	const struct timeval user_and_system[2] = { timeval_from_ns(
		clock_read(tracer, CLOCK_PROCESS_CPUTIME_ID)) };

	space_write(thread->space, thread->call.arguments[1] + offsetof(struct rusage, ru_utime),
		    user_and_system, sizeof(user_and_system));
}
