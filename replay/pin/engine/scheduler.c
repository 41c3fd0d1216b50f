/*
 * The plain order is that a thread runs until it has to wait, and then the one that has been ready
 * longest goes on. A schedule is a set of departures from it: the forced switches.
 */
#include "replay/pin/engine/scheduler.h"

#include <sys/syscall.h>

#include "base/clock.h"
#include "replay/pin/engine/advance.h"
#include "replay/pin/engine/clock.h"
#include "replay/pin/engine/steps.h"
#include "replay/pin/engine/strategy.h"
#include "replay/pin/engine/threads.h"
#include "replay/pin/engine/timeouts.h"
#include "replay/pin/engine/timers.h"
#include "replay/pin/engine/tracee.h"
#include "replay/pin/memory/mix.h"

#define LONGEST_TURN_POINTS 1000
#define POLLS_BEFORE_YIELDING 8
#define MOST_LOGGED_SWITCHES 20000
/* What the test leaves behind may still print, as it may in any replay. */
#define POINTS_AFTER_THE_END 2000
/* How long to wait, in real time, before a run whose threads all wait for descriptors is hung. */
#define QUIET_NS (200 * MILLISECOND)

static void fire_deadlines(struct tracer *tracer)
{
	bool has_signalled = timers_fire(tracer);

	tracer->signals += has_signalled;
	if (has_signalled)
		threads_settle(tracer, REACH_ALL, NULL);
	if (timeouts_expire(tracer))
		threads_settle(tracer, REACH_NOBODY, NULL);
}

static bool may_wake_from_outside(const struct tracer *tracer)
{
	vec_foreach(each, &tracer->threads) {
		const struct call *call = &(*each)->call;

		if ((*each)->state == THREAD_BLOCKED && !call->is_sleep &&
		    call->number != SYS_futex && call->number != SYS_wait4)
			return true;
	}
	return false;
}

/* Returns whether a thread woke within `ns` of real time. */
static bool wait_for_outside(struct tracer *tracer, int64_t ns)
{
	double start = clock_seconds();
	int64_t passed = 0;

	for (; passed < ns; passed = (int64_t)((clock_seconds() - start) * NS_PER_SECOND)) {
		size_t count = tracer->threads.count;

		tracee_nap(ns - passed);
		if (threads_settle(tracer, REACH_ALL, NULL) || tracer->threads.count != count) {
			tracer_note_loose(tracer, LOOSE_OUTSIDE);
			return true;
		}
	}
	return false;
}

/* No thread is ready. Time jumps to the next deadline, unless the real world may come first. */
static void wait_for_work(struct tracer *tracer)
{
	int64_t left = tracer->schedule->time_limit_ns - tracer->time.waited;
	int64_t deadline = clock_next_deadline(tracer);
	int64_t ns = MIN_OF(MAX_OF(deadline, tracer->time.now) - tracer->time.now, left);
	bool is_real = tracer->uses_real_time ||
		       (tracer->log.loose & (1 << LOOSE_OUTSIDE | 1 << LOOSE_IO_URING));

	if ((is_real || deadline == NEVER) && may_wake_from_outside(tracer) &&
	    wait_for_outside(tracer, is_real ? ns : QUIET_NS))
		return;
	clock_wait(tracer, ns);
	if (ns < left)
		fire_deadlines(tracer);
}

static void log_switch(struct tracer *tracer, const struct thread *thread, int visit,
		       struct choice choice)
{
	if (tracer->log.switches.count == MOST_LOGGED_SWITCHES)
		tracer->log.has_all_switches = false;
	if (tracer->log.has_all_switches)
		vec_push(&tracer->log.switches,
			 (struct forced_switch){ thread->number, thread->point.place, visit,
						 choice.next ? choice.next->number : 0,
						 choice.delay_ns });
}

/* Counts the point, and lets its time pass. Returns the thread's count of visits there. */
static int pass_point(struct tracer *tracer, struct thread *thread)
{
	struct point *point = &thread->point;

	if (point->kind >= POINT_POLL)
		thread->polls++;
	else if (point->kind != POINT_SITE && point->kind != POINT_RESUMED)
		thread->polls = 0;
	/* A spin's breakpoint is one place, whether or not this turn of it got anywhere. */
	if (point->kind != POINT_SITE && point->kind != POINT_SPIN)
		point->place = point->place << 8 | point->kind;
	tracer->log.hash = mix(mix(tracer->log.hash, thread->number), point->place);
	tracer->log.points++;
	tracer->turn_points++;
	steps_pass_point(tracer, thread);
	clock_pass_point(tracer, thread);
	int visit = (int)++*word_map_at(&thread->visits, point->place + 1);

	fire_deadlines(tracer);
	return visit;
}

/* Returns who runs after the thread's point: itself, another, or NULL for whoever is next. */
static struct thread *decide(struct tracer *tracer, struct thread *thread)
{
	enum point_kind kind = thread->point.kind;
	int visit = pass_point(tracer, thread);
	bool yields = kind > POINT_POLL || tracer->turn_points > LONGEST_TURN_POINTS ||
		      (kind == POINT_POLL && thread->polls > POLLS_BEFORE_YIELDING);
	struct choice choice = { 0 };

	if (thread->state == THREAD_READY)
		choice = strategy_choose(tracer, thread, visit, yields);
	if (choice.next || choice.delay_ns)
		log_switch(tracer, thread, visit, choice);
	thread->point = (struct point){ 0 };
	if (choice.delay_ns) {
		thread->state = THREAD_DELAYED;
		thread->delayed_until = tracer->time.now + choice.delay_ns;
		steps_leave(tracer, thread, STEP_DELAYED, choice.delay_ns);
		return NULL;
	}
	struct thread *next = choice.next ? choice.next
			      : yields	  ? threads_longest_waiting(tracer, thread)
					  : NULL;

	if (yields)
		tracer->turn_points = 0;
	if (!next || thread->state != THREAD_READY)
		return thread;
	thread->queued = ++tracer->queue_length;
	thread->stopped_at = choice.next ? tracer->log.points : 0;
	steps_leave(tracer, thread, choice.next ? STEP_STOPPED : STEP_YIELDED, 0);
	if (!choice.next && !next->point.kind)
		next->point.kind = POINT_RESUMED;
	return next;
}

static struct thread *take_next(struct tracer *tracer)
{
	struct thread *next;

	while (!(next = threads_next(tracer, NULL)) && !tracer->has_ended &&
	       !tracer_must_end(tracer))
		wait_for_work(tracer);
	if (next && !next->point.kind && tracer->has_started)
		next->point.kind = POINT_RESUMED;
	return next;
}

/* Runs the thread until another should run. Returns that one, or NULL for whoever is next. */
static struct thread *take_turn(struct tracer *tracer, struct thread *thread)
{
	thread->stopped_at = 0;
	tracer->turn_points = 0;
	steps_enter(tracer, thread);
	while (thread->state == THREAD_READY && !tracer_must_end(tracer)) {
		struct thread *next = thread->point.kind ? decide(tracer, thread) : thread;

		if (next != thread)
			return next;
		if (thread->state == THREAD_READY)
			advance(tracer, thread);
		if (tracer->has_ended && !tracer->last_point)
			tracer->last_point = tracer->log.points + POINTS_AFTER_THE_END;
	}
	steps_leave(tracer, thread,
		    thread->state >= THREAD_DEAD ? STEP_ENDED
		    : thread->call.is_sleep	 ? STEP_SLEPT
						 : STEP_WAITED,
		    0);
	return NULL;
}

/* The threads that are still ready would run on, and might even end, once they are untraced. */
static void leave_hung(struct tracer *tracer)
{
	bool is_deadlock = clock_next_deadline(tracer) == NEVER && !threads_next(tracer, NULL);
	struct {
		VEC_OF(pid_t);
	} processes = { 0 };

	tracer->log.has_hung = true;
	if (tracer->observer)
		tracer->observer->has_hung(tracer->observer);
	vec_foreach(thread, &tracer->threads)
		if ((*thread)->tid == (*thread)->pid && !is_deadlock)
			vec_push(&processes, (*thread)->pid);
	vec_foreach(thread, &tracer->threads)
		threads_rank_failure(tracer, *thread, SIGKILL);
	threads_stop_blocked(tracer, 0);
	steps_finish(tracer);
	threads_let_go(tracer, 0);
	vec_foreach(pid, &processes)
		kill(*pid, SIGSTOP);
	vec_release(&processes);
}

void scheduler_run(struct tracer *tracer, const cpu_set_t *affinity)
{
	struct thread *thread = threads_add(tracer, tracer->root, NULL);

	thread->affinity = *affinity;
	tracer->log.first_pid = tracer->root;
	tracer->log.has_all_switches = tracer->schedule->wants_switches;
	strategy_start(tracer);
	while (thread && !tracer_must_end(tracer)) {
		thread = take_turn(tracer, thread);
		if (!thread)
			thread = take_next(tracer);
	}
	if (!tracer->has_ended && !tracer->refusal->code)
		leave_hung(tracer);
	tracer->log.is_complete = !tracer->refusal->code;
}
