#include "replay/pin/engine/timers.h"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "base/compat.h"
#include "replay/pin/engine/clock.h"

/* The start of the kernel's struct sigevent, whose thread id C libraries name differently. */
struct timer_event {
	union sigval value;
	int signal;
	int notify;
	pid_t tid;
};

static struct timer *find(struct tracer *tracer, enum timer_kind kind, pid_t pid, int id)
{
	vec_foreach(timer, &tracer->time.timers)
		if (timer->kind == kind && timer->pid == pid && timer->id == id)
			return timer;
	return NULL;
}

static void drop(struct tracer *tracer, struct timer *timer)
{
	if (timer)
		*timer = tracer->time.timers.items[--tracer->time.timers.count];
}

void timers_drop_process(struct tracer *tracer, pid_t pid, bool is_exec)
{
	for (size_t i = tracer->time.timers.count; i-- > 0;) {
		struct timer *timer = &tracer->time.timers.items[i];

		if (timer->pid == pid && !(is_exec && timer->kind == TIMER_ALARM))
			drop(tracer, timer);
	}
}

/* Our own copy of the descriptor, or -1. It is never kept: that would keep the timer alive. */
static int copy_descriptor(const struct timer *timer)
{
	cleanup_fd int process = (int)syscall(SYS_pidfd_open, timer->pid, 0);

	return process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, timer->id, 0);
}

/* Setting a timer also forgets its expirations, as the test's own call would have. */
static bool set_descriptor(const struct timer *timer, bool expires)
{
	cleanup_fd int fd = copy_descriptor(timer);
	struct itimerspec setting = { .it_value.tv_nsec = expires };

	if (fd < 0 || timerfd_settime(fd, 0, &setting, NULL) < 0)
		return false;
	/* A reader that wakes at once leaves it unreadable, so ask whether it is still armed. */
	while (expires && timerfd_gettime(fd, &setting) == 0 && setting.it_value.tv_nsec)
		poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 1);
	if (expires)
		poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 1);
	return true;
}

static void fire(const struct timer *timer)
{
	siginfo_t info = { .si_signo = timer->signal, .si_code = SI_TIMER };

	info.si_value = timer->value;
	if (timer->kind == TIMER_DESCRIPTOR)
		set_descriptor(timer, true);
	else if (timer->kind == TIMER_ALARM)
		kill(timer->pid, SIGALRM);
	else if (timer->signal && timer->tid)
		syscall(SYS_rt_tgsigqueueinfo, timer->pid, timer->tid, timer->signal, &info);
	else if (timer->signal)
		syscall(SYS_rt_sigqueueinfo, timer->pid, timer->signal, &info);
}

bool timers_fire(struct tracer *tracer)
{
	int64_t now = tracer->time.now;
	bool has_fired = false;

	vec_foreach(timer, &tracer->time.timers) {
		if (timer->deadline > now)
			continue;
		fire(timer);
		has_fired = true;
		timer->deadline =
			timer->interval
				? now + timer->interval - (now - timer->deadline) % timer->interval
				: NEVER;
	}
	return has_fired;
}

static struct itimerspec setting_of(const struct tracer *tracer, const struct timer *timer)
{
	int64_t left = timer->deadline == NEVER ? 0 : timer->deadline - tracer->time.now;

	return (struct itimerspec){ timespec_from_ns(timer->interval), timespec_from_ns(left) };
}

static bool setting_is_valid(struct itimerspec setting)
{
	return timespec_is_valid(setting.it_value) && timespec_is_valid(setting.it_interval);
}

static void set(struct tracer *tracer, struct thread *thread, struct timer *timer,
		struct itimerspec setting, bool is_absolute)
{
	int64_t period_end = clock_deadline(tracer, timer->clock, setting.it_interval, false);
	int64_t deadline = clock_deadline(tracer, timer->clock, setting.it_value, is_absolute);
	bool is_armed = setting.it_value.tv_sec || setting.it_value.tv_nsec;

	timer->deadline = is_armed ? MAX_OF(deadline, tracer->time.now + 1) : NEVER;
	timer->interval = period_end == NEVER ? 0 : period_end - tracer->time.now;
	/* A signal handler can race with the code that it interrupts. */
	thread->space->wants_sites |= is_armed && timer->kind != TIMER_DESCRIPTOR;
}

static struct timer *alarm_of(struct tracer *tracer, pid_t pid)
{
	struct timer *timer = find(tracer, TIMER_ALARM, pid, 0);

	return timer ? timer
		     : vec_push(&tracer->time.timers, (struct timer){ .kind = TIMER_ALARM,
								      .pid = pid,
								      .deadline = NEVER });
}

void timers_enter_alarm(struct tracer *tracer, struct thread *thread)
{
	struct timer *timer = alarm_of(tracer, thread->pid);
	struct timespec left = setting_of(tracer, timer).it_value;
	struct itimerspec setting = { .it_value.tv_sec = (unsigned)thread->call.arguments[0] };

	call_answer(thread, left.tv_sec + (left.tv_nsec > 0));
	set(tracer, thread, timer, setting, false);
}

void timers_enter_itimer(struct tracer *tracer, struct thread *thread)
{
	const uint64_t *arguments = thread->call.arguments;
	bool sets = thread->call.number == SYS_setitimer;
	struct itimerval given = { 0 };

	if (sets && arguments[1] && !space_read(thread->space, arguments[1], &given, sizeof(given)))
		return;
	struct itimerspec setting = { timespec_from_timeval(given.it_interval),
				      timespec_from_timeval(given.it_value) };

	if (arguments[0] != ITIMER_REAL && timerisset(&given.it_value))
		tracer_note_loose(tracer, LOOSE_CPU_TIMER);
	if (arguments[0] != ITIMER_REAL || !setting_is_valid(setting))
		return;
	struct timer *timer = alarm_of(tracer, thread->pid);
	struct itimerval old = {
		timeval_from_ns(timer->interval),
		timeval_from_ns(timespec_to_ns(setting_of(tracer, timer).it_value)),
	};

	call_answer_with(thread, arguments[sets ? 2 : 1], &old, sizeof(old));
	if (sets)
		set(tracer, thread, timer, setting, false);
}

void timers_leave_create(struct tracer *tracer, struct thread *thread)
{
	const uint64_t *arguments = thread->call.arguments;
	struct timer timer = { .kind = TIMER_DESCRIPTOR,
			       .pid = thread->pid,
			       .id = (int)thread->call.result,
			       .clock = (clockid_t)arguments[0],
			       .deadline = NEVER };
	struct timer_event event = { .signal = SIGALRM, .notify = SIGEV_SIGNAL };

	if (thread->call.number == SYS_timer_create) {
		timer.kind = TIMER_POSIX;
		space_read(thread->space, arguments[2], &timer.id, sizeof(timer.id));
		event.value.sival_int = timer.id;
		space_read(thread->space, arguments[1], &event, sizeof(event));
		timer.signal = event.notify == SIGEV_NONE ? 0 : event.signal;
		timer.tid = event.notify == SIGEV_THREAD_ID ? event.tid : 0;
		timer.value = event.value;
	}
	drop(tracer, find(tracer, timer.kind, timer.pid, timer.id));
	if (clock_counts_cpu(timer.clock))
		tracer_note_loose(tracer, LOOSE_CPU_TIMER);
	else
		vec_push(&tracer->time.timers, timer);
}

void timers_enter_time(struct tracer *tracer, struct thread *thread)
{
	const uint64_t *arguments = thread->call.arguments;
	long number = thread->call.number;
	bool is_posix = number == SYS_timer_settime || number == SYS_timer_gettime;
	bool sets = number == SYS_timer_settime || number == SYS_timerfd_settime;
	struct timer *timer = find(tracer, is_posix ? TIMER_POSIX : TIMER_DESCRIPTOR, thread->pid,
				   (int)arguments[0]);
	struct itimerspec setting = { 0 };

	if (sets && (!space_read(thread->space, arguments[2], &setting, sizeof(setting)) ||
		     !setting_is_valid(setting)))
		return;
	/* An inherited descriptor, or any before Linux 5.6, is left to the real clock. */
	if (!is_posix && sets && (!timer || !set_descriptor(timer, false))) {
		tracer_note_loose(tracer, LOOSE_OUTSIDE);
		return;
	}
	if (!timer)
		return;
	struct itimerspec old = setting_of(tracer, timer);

	call_answer_with(thread, arguments[sets ? 3 : 1], &old, sizeof(old));
	if (sets)
		set(tracer, thread, timer, setting, arguments[1] & TIMER_ABSTIME);
}

void timers_leave_delete(struct tracer *tracer, struct thread *thread)
{
	drop(tracer, find(tracer, thread->call.number == SYS_close ? TIMER_DESCRIPTOR : TIMER_POSIX,
			  thread->pid, (int)thread->call.arguments[0]));
}
