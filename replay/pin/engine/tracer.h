/*
 * The state of one run under the scheduler.
 *
 * Exactly one thread of the whole process tree runs at a time. Every system call really enters
 * the kernel, with only its timeout taken out, so the scheduler need not know what a futex or a
 * pipe does. It only has to find out, after each call, who now sleeps and who has woken.
 */
#pragma once

#include "capture/record/schedule.h"
#include "capture/stacks/unwind.h"
#include "replay/pin/engine/thread.h"

#define NEVER INT64_MAX
#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)

enum timer_kind {
	TIMER_ALARM,
	TIMER_POSIX,
	TIMER_DESCRIPTOR,
};

struct timer {
	enum timer_kind kind;
	pid_t pid;
	int id; /* of a POSIX timer, or the descriptor */
	clockid_t clock;
	int64_t deadline;
	int64_t interval;
	int signal; /* 0 for none */
	pid_t tid;  /* the thread that gets the signal, or 0 for any */
	union sigval value;
};

/* Virtual time, in nanoseconds since the start. Computing takes none, and nor does waiting. */
struct virtual_time {
	int64_t now;
	int64_t waited;	      /* the part in which every thread was blocked or spinning */
	uint64_t busy_points; /* since every thread was last blocked */
	uint64_t idle_points; /* in a row at which every ready thread was only polling */
	struct {
		VEC_OF(struct timer);
	} timers;
};

enum strategy_kind {
	STRATEGY_PLAIN,
	STRATEGY_RANDOM,
	STRATEGY_PRIORITIES,
	STRATEGY_PLACES,
	STRATEGY_EVENTS,
};

struct strategy {
	enum strategy_kind kind;
	uint64_t state;
	uint64_t odds;
	uint64_t points;
	uint64_t delay_odds; /* 0 for no delays */
	uint64_t delay_places;
	int64_t delayed_ns;
	uint64_t lowest_priority;
	struct word_map listed; /* one more than the index of a listed switch */
};

/* The running thread's present stretch of code without a point or a system call. */
struct stretch {
	int64_t cpu_at_start; /* 0 until the first tick */
	int64_t next_probe;
	size_t steps_left; /* of the probe that looks for a spin */
	bool is_overdue;
	bool has_goal; /* it spins, and is being stepped to `goal` */
	struct probe_step {
		uint64_t pc;
		uint64_t state;
	} goal;
	struct {
		VEC_OF(struct probe_step);
	} steps;
};

/* What a debugger must hear of. None of it may change the run. */
struct observer {
	/* Before a thread runs its own code. Returns whether it should run just one instruction. */
	bool (*will_run)(struct observer *self, struct thread *thread);
	void (*has_stepped)(struct observer *self, struct thread *thread);
	/* A SIGTRAP that is no breakpoint. Returns whether one of its watchpoints raised it. */
	bool (*has_trapped)(struct observer *self, struct thread *thread);
	void (*has_signal)(struct observer *self, struct thread *thread);

	/* Returns whether the running thread should be interrupted. */
	bool (*wants_attention)(struct observer *self);
	void (*has_hung)(struct observer *self);
	void (*has_ended)(struct observer *self, int process_number, int wait_status);
};

struct tracer {
	const struct schedule *schedule;
	struct schedule_log log;
	struct observer *observer; /* may be NULL */
	/* Told of each signal that is about to be delivered. May be NULL. */
	void (*see_signal)(void *context, pid_t tid, int number);
	void *signal_context;
	struct error *refusal; /* set if the run cannot go on under the scheduler */

	struct threads threads; /* by number, without those that are gone */
	struct modules modules;
	struct virtual_time time;
	struct strategy strategy;
	struct stretch stretch;

	pid_t root;
	bool has_started; /* the root has become the test */
	bool has_ended;
	int wait_status;
	int failed_process_rank;
	uint64_t last_point; /* once it has ended, how far the rest may run */

	bool can_choose_pid;
	bool varies_layout;
	bool uses_real_time; /* something may wake a thread that no other thread has woken */
	bool has_listener;   /* some socket of the test's own accepts connections */

	uint64_t queue_length; /* of all the turns ever queued */
	uint64_t turn_points;  /* since the running thread got its turn */
	uint64_t signals;      /* events that may have sent a signal */
	uint64_t wakeups;

	uint64_t step_count;
	struct schedule_step leaving; /* the latest step, until the next thread is known */
	struct thread *leaver;
	size_t step_to_name; /* one more than the index of the step that lacks `next_function` */
	unsigned naming_tries;
	struct unwinder unwinder;
};

static inline bool tracer_must_end(const struct tracer *tracer)
{
	return tracer->refusal->code || tracer->time.waited >= tracer->schedule->time_limit_ns ||
	       (tracer->last_point && tracer->log.points >= tracer->last_point);
}

static inline void tracer_note_loose(struct tracer *tracer, enum loose what)
{
	tracer->log.loose |= 1 << what;
}

static inline void tracer_note_chance(struct tracer *tracer, enum chance_kind source)
{
	tracer->log.used_chance |= 1 << source;
}

/* The kernel skips the call at whose entry the thread stands, and it returns `result`. */
static inline void call_answer(struct thread *thread, int64_t result)
{
	thread->call.is_answered = true;
	thread->call.result = result;
}

/* For a call whose result is a struct in the thread's memory. */
static inline void call_answer_with(struct thread *thread, uint64_t address, const void *bytes,
				    size_t length)
{
	call_answer(thread,
		    !address || space_write(thread->space, address, bytes, length) ? 0 : -EFAULT);
}
