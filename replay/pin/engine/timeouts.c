#include "replay/pin/engine/timeouts.h"

#include "base/clock.h"
#include "base/compat.h"
#include "replay/pin/engine/clock.h"
#include "replay/pin/engine/tracee.h"

#define FUTEX_COMMAND_MASK 0x7f
#define FUTEX_ON_REALTIME 0x100
#define SELECT_SETS 3
#define MOST_SELECTED 65536

enum futex_command {
	FUTEX_COMMAND_WAIT = 0,
	FUTEX_COMMAND_LOCK_PI = 6,
	FUTEX_COMMAND_UNLOCK_PI = 7,
	FUTEX_COMMAND_WAIT_BITSET = 9,
	FUTEX_COMMAND_WAIT_REQUEUE_PI = 11,
	FUTEX_COMMAND_LOCK_PI2 = 13,
};

enum time_format {
	FORMAT_TIMESPEC,
	FORMAT_TIMEVAL,
	FORMAT_MILLISECONDS,
};

static const struct timeout_rule {
	long number;
	int argument;
	enum time_format format;
	int expiry;    /* what the call returns when its time is up */
	int remainder; /* the argument that is told the time left, or 0 */
	bool is_absolute;
	bool is_sleep;
	bool is_select;
} rules[] = {
	{ SYS_futex, 3, .expiry = -ETIMEDOUT },
	{ SYS_clock_nanosleep, 2, .remainder = 3, .is_sleep = true },
	{ SYS_nanosleep, 0, .remainder = 1, .is_sleep = true },
	{ SYS_ppoll, 2, .remainder = 2 },
	{ SYS_pselect6, 4, .remainder = 4, .is_select = true },
	{ SYS_epoll_pwait, 3, .format = FORMAT_MILLISECONDS },
	{ SYS_epoll_pwait2, 3, .format = FORMAT_TIMESPEC },
	{ SYS_rt_sigtimedwait, 2, .expiry = -EAGAIN },
	{ SYS_semtimedop, 3, .expiry = -EAGAIN },
	{ SYS_mq_timedsend, 4, .expiry = -ETIMEDOUT, .is_absolute = true },
	{ SYS_mq_timedreceive, 4, .expiry = -ETIMEDOUT, .is_absolute = true },
	{ SYS_futex_waitv, 3, .expiry = -ETIMEDOUT, .is_absolute = true },
#ifdef SYS_poll
	{ SYS_poll, 2, .format = FORMAT_MILLISECONDS },
	{ SYS_select, 4, .format = FORMAT_TIMEVAL, .remainder = 4, .is_select = true },
	{ SYS_epoll_wait, 3, .format = FORMAT_MILLISECONDS },
#endif
};

struct time_base {
	clockid_t clock;
	bool is_absolute;
};

bool futex_call_waits(const struct call *call)
{
	uint64_t command = call->arguments[1] & FUTEX_COMMAND_MASK;

	return command == FUTEX_COMMAND_WAIT || command == FUTEX_COMMAND_LOCK_PI ||
	       command == FUTEX_COMMAND_WAIT_BITSET || command == FUTEX_COMMAND_WAIT_REQUEUE_PI ||
	       command == FUTEX_COMMAND_LOCK_PI2;
}

bool futex_call_hands_over(const struct call *call)
{
	return (call->arguments[1] & FUTEX_COMMAND_MASK) == FUTEX_COMMAND_UNLOCK_PI;
}

static const struct timeout_rule *rule_of(const struct call *call)
{
	array_foreach(rule, rules)
		if (rule->number == call->number)
			return call->number != SYS_futex || futex_call_waits(call) ? rule : NULL;
	return NULL;
}

static struct time_base base_of(const struct timeout_rule *rule, const struct call *call)
{
	uint64_t command = call->arguments[1] & FUTEX_COMMAND_MASK;

	switch (call->number) {
	case SYS_futex:
		return (struct time_base){ (call->arguments[1] & FUTEX_ON_REALTIME) ||
							   command == FUTEX_COMMAND_LOCK_PI
						   ? CLOCK_REALTIME
						   : CLOCK_MONOTONIC,
					   command != FUTEX_COMMAND_WAIT };
	case SYS_clock_nanosleep:
		return (struct time_base){ (clockid_t)call->arguments[0],
					   call->arguments[1] & TIMER_ABSTIME };
	case SYS_futex_waitv:
		return (struct time_base){ (clockid_t)call->arguments[4], true };
	default:
		return (struct time_base){ CLOCK_REALTIME, rule->is_absolute };
	}
}

/* False if the call waits for ever, or if the kernel is going to refuse the time. */
static bool read_time(const struct timeout_rule *rule, const struct thread *thread,
		      struct timespec *ret)
{
	uint64_t argument = thread->call.arguments[rule->argument];
	struct timeval microseconds = { 0 };

	if (rule->format == FORMAT_MILLISECONDS) {
		*ret = timespec_from_ns((int)argument * MILLISECOND);
		return (int)argument >= 0;
	}
	if (rule->format == FORMAT_TIMESPEC)
		return space_read(thread->space, argument, ret, sizeof(*ret)) &&
		       timespec_is_valid(*ret);
	if (!space_read(thread->space, argument, &microseconds, sizeof(microseconds)))
		return false;
	/* select takes more than a million microseconds too. */
	microseconds.tv_sec += microseconds.tv_usec / 1000000;
	microseconds.tv_usec %= 1000000;
	*ret = timespec_from_timeval(microseconds);
	return timespec_is_valid(*ret);
}

void timeouts_enter(struct tracer *tracer, struct thread *thread)
{
	struct call *call = &thread->call;
	const struct timeout_rule *rule = rule_of(call);
	struct timespec time;

	if (!call->is_restart)
		thread->deadline = NEVER;
	if (!rule || !read_time(rule, thread, &time))
		return;
	struct time_base base = base_of(rule, call);

	/* Without any time to wait, the call only polls, and the kernel can do that. */
	if (!base.is_absolute && !time.tv_sec && !time.tv_nsec && !rule->is_sleep)
		return;
	if (!call->is_restart)
		thread->deadline = clock_deadline(tracer, base.clock, time, base.is_absolute);
	call->has_timeout = call->is_changed = true;
	call->is_sleep = rule->is_sleep;
	tracee_set(thread, CPU_CALL_ARGUMENT + rule->argument,
		   rule->format == FORMAT_MILLISECONDS ? UINT64_MAX : 0);
	if (!rule->is_sleep)
		return;
	/* A ppoll of nothing sleeps until a signal comes. */
	tracee_set(thread, CPU_CALL_NUMBER, SYS_ppoll);
	for (int i = 0; i < CPU_CALL_ARGUMENTS; i++)
		tracee_set(thread, CPU_CALL_ARGUMENT + i, 0);
}

static void clear_selected(const struct thread *thread)
{
	static const uint8_t zeros[MOST_SELECTED / 8];
	uint64_t descriptors = MIN_OF((unsigned)thread->call.arguments[0], MOST_SELECTED);

	for (int i = 1; i <= SELECT_SETS; i++)
		space_write(thread->space, thread->call.arguments[i], zeros,
			    (descriptors + 63) / 64 * sizeof(uint64_t));
}

static void write_remainder(const struct tracer *tracer, const struct timeout_rule *rule,
			    const struct thread *thread)
{
	uint64_t address = thread->call.arguments[rule->remainder];
	int64_t left = MAX_OF(thread->deadline, tracer->time.now) - tracer->time.now;
	struct timespec nanoseconds = timespec_from_ns(left);
	struct timeval microseconds = timeval_from_ns(left);

	if (rule->format == FORMAT_TIMEVAL)
		space_write(thread->space, address, &microseconds, sizeof(microseconds));
	else
		space_write(thread->space, address, &nanoseconds, sizeof(nanoseconds));
}

void timeouts_leave(struct tracer *tracer, struct thread *thread)
{
	struct call *call = &thread->call;
	const struct timeout_rule *rule = rule_of(call);
	bool was_interrupted = result_is_interruption(call->result);

	if (!rule)
		return;
	if (was_interrupted && call->has_expired) {
		call->result = rule->expiry;
		if (rule->is_select)
			clear_selected(thread);
	} else if (was_interrupted && (call->has_timeout || call->result != -ERESTARTSYS)) {
		/*
		 * Under ptrace even an ignored signal interrupts a call. With this result the test
		 * sees EINTR only if a handler runs, and otherwise makes the same call again.
		 */
		call->result = -ERESTARTNOHAND;
	}
	if (call->has_timeout && rule->remainder && thread->deadline != NEVER &&
	    !base_of(rule, call).is_absolute && !(rule->is_sleep && call->result == 0))
		write_remainder(tracer, rule, thread);
}

bool timeouts_expire(struct tracer *tracer)
{
	bool has_expired = false;

	vec_foreach(each, &tracer->threads) {
		struct thread *thread = *each;

		if (thread_wakes_at(thread) > tracer->time.now)
			continue;
		if (thread->state == THREAD_DELAYED) {
			thread->state = THREAD_READY;
			thread->queued = ++tracer->queue_length;
		} else {
			has_expired = thread->call.has_expired = true;
			if (!tracee_is_stopped(thread))
				tracee_interrupt(thread);
		}
	}
	return has_expired;
}
