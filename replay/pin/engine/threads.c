#include "replay/pin/engine/threads.h"

#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/compat.h"
#include "base/text.h"
#include "replay/pin/engine/calls.h"
#include "replay/pin/engine/chance.h"
#include "replay/pin/engine/timeouts.h"
#include "replay/pin/engine/timers.h"
#include "replay/pin/engine/tracee.h"
#include "replay/pin/memory/mix.h"
#include "replay/pin/memory/sites.h"

/* A thread that was forced to stop rejoins the queue after this many points of the others. */
#define LONGEST_STOP_POINTS 20000
/* So many threads each get a hit at every site. Later ones arm the sites ever more rarely. */
#define THREADS_WITH_FRESH_SITES 24

struct thread *threads_add(struct tracer *tracer, pid_t tid, struct thread *parent)
{
	uint64_t flags = parent ? call_clone_flags(parent) : 0;
	struct thread *thread = xmalloc(sizeof(*thread));
	int number = ++tracer->log.threads;
	uint64_t state = mix(tracer->schedule->seed, number);
	bool stirred;

	*thread = (struct thread){
		.tid = tid,
		.pid = flags & CLONE_THREAD ? parent->pid : tid,
		.number = number,
		.process_number = flags & CLONE_THREAD ? parent->process_number : number,
		.deadline = NEVER,
		.vfork_parent = flags & CLONE_VFORK ? parent : NULL,
		.queued = ++tracer->queue_length,
		.priority = draw(&state) | UINT64_C(1) << 63,
		.point.kind = parent ? POINT_START : POINT_NONE,
	};
	chance_seed_thread(tracer, thread);
	if (parent) {
		thread->affinity = parent->affinity;
		thread->program = parent->program;
		parent->call.has_created = true;
		parent->space->wants_sites |= !(flags & CLONE_VFORK);
		parent->space->has_threads |= (flags & CLONE_THREAD) != 0;
		tracer->log.has_threads |= parent->space->has_threads;
	}
	thread->space = flags & CLONE_VM ? space_share(parent->space)
					 : space_open(tid, parent ? parent->space : NULL);
	if (draw(&state) % number < THREADS_WITH_FRESH_SITES)
		sites_rearm(thread->space, MIN_OF(tracer->threads.count, THREADS_WITH_FRESH_SITES));
	if (tracee_settle(thread, &stirred).kind == STOP_DEAD)
		thread->state = THREAD_DEAD;
	return *vec_push(&tracer->threads, thread);
}

static void release_vfork_parent(struct tracer *tracer, struct thread *child)
{
	struct thread *parent = take_ptr(child->vfork_parent);

	if (parent && parent->state == THREAD_HELD) {
		parent->state = THREAD_READY;
		parent->queued = ++tracer->queue_length;
	}
}

/* The struct stays until the tracer exits, since callers may still point to it. */
static void forget_gone(struct tracer *tracer)
{
	size_t kept = 0;

	vec_foreach(each, &tracer->threads) {
		struct thread *thread = *each;

		if (thread->state != THREAD_GONE) {
			tracer->threads.items[kept++] = thread;
			continue;
		}
		release_vfork_parent(tracer, thread);
		space_drop(&thread->space);
		word_map_release(&thread->visits);
	}
	tracer->threads.count = kept;
}

bool threads_help_exec(struct tracer *tracer, struct thread *thread)
{
	siginfo_t info = { 0 };

	vec_foreach(other, &tracer->threads)
		if (*other != thread && (*other)->pid == thread->pid &&
		    (*other)->tid != thread->pid)
			waitpid((*other)->tid, NULL, WNOHANG | __WALL);
	/* The kernel takes no request for the new id until a wait has reported it. */
	if (thread->tid == thread->pid || tracee_state(thread->tid) ||
	    TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)thread->pid, &info,
				      WSTOPPED | WEXITED | WNOWAIT | __WALL)) < 0 ||
	    info.si_code != CLD_TRAPPED)
		return false;
	thread->tid = thread->pid;
	return waitpid(thread->tid, NULL, __WALL) > 0;
}

void threads_note_exec(struct tracer *tracer, struct thread *thread)
{
	vec_foreach(other, &tracer->threads)
		if (*other != thread && (*other)->pid == thread->pid)
			(*other)->state = THREAD_GONE;
	forget_gone(tracer);
	release_vfork_parent(tracer, thread);
	timers_drop_process(tracer, thread->pid, true);
	space_drop(&thread->space);
	thread->space = space_open(thread->tid, NULL);
}

/* A program of the project that dies by a signal tells more than the shell that then exits 1. */
void threads_rank_failure(struct tracer *tracer, const struct thread *leader, int wait_status)
{
	bool is_own = leader->program && !leader->program->is_system;
	bool is_root = leader->pid == tracer->root;
	int rank = wait_status ? 2 + !is_root + 2 * WIFSIGNALED(wait_status) + 4 * is_own : is_own;

	if (rank < tracer->failed_process_rank)
		return;
	tracer->failed_process_rank = rank;
	tracer->log.failed_process = leader->process_number;
	tracer->log.failure_step = tracer->step_count;
	str_replace(&tracer->log.failed_program,
		    leader->program ? xstrdup(leader->program->path) : NULL);
}

void threads_note_end(struct tracer *tracer, const struct thread *leader, int wait_status)
{
	timers_drop_process(tracer, leader->pid, false);
	tracer->signals++;
	threads_rank_failure(tracer, leader, wait_status);
	if (leader->pid == tracer->root) {
		tracer->has_ended = true;
		tracer->wait_status = wait_status;
	}
	if (tracer->observer)
		tracer->observer->has_ended(tracer->observer, leader->process_number, wait_status);
}

/* Reaps threads before their leaders, and at most one process: that wakes its parent. */
static bool reap(struct tracer *tracer)
{
	bool has_ended = false;
	int status;

	for (size_t i = tracer->threads.count; i-- > 0 && !has_ended;) {
		struct thread *thread = tracer->threads.items[i];
		pid_t reaped = thread->state == THREAD_DEAD
				       ? waitpid(thread->tid, &status, WNOHANG | __WALL)
				       : 0;

		if (reaped == 0)
			continue;
		thread->state = THREAD_GONE;
		has_ended = reaped > 0 && thread->tid == thread->pid;
		if (has_ended)
			threads_note_end(tracer, thread, status);
	}
	forget_gone(tracer);
	return has_ended;
}

static bool is_within(const struct thread *thread, enum reach reach)
{
	const struct call *call = &thread->call;

	if (thread->state != THREAD_BLOCKED)
		return reach == REACH_ALL && thread->state < THREAD_DEAD;
	if (reach == REACH_ALL || (call->has_expired && !thread->is_group_stopped))
		return true;
	if (call->number == SYS_futex || call->number == SYS_futex_waitv)
		return reach == REACH_FUTEXES;
	return reach == REACH_FILES && !call->is_sleep && call->number != SYS_wait4;
}

/* Returns whether the thread did anything, and so may have woken another. */
static bool settle_thread(struct tracer *tracer, struct thread *thread)
{
	bool stirred = false;

	if (thread->state != THREAD_BLOCKED && tracee_is_stopped(thread))
		return false;
	struct stop stop = tracee_settle(thread, &stirred);

	if (stop.kind == STOP_ASLEEP)
		return stirred;
	if (stop.kind == STOP_DEAD) {
		thread->state = THREAD_DEAD;
	} else if (stop.kind == STOP_GROUP) {
		tracee_stay_stopped(thread);
	} else {
		if (stop.kind == STOP_CALL)
			calls_leave(tracer, thread);
		thread->state = THREAD_READY;
		thread->has_woken = true;
	}
	return true;
}

/* A futex call says how many it woke, and they nearly always wait at the address that it names. */
static bool settle_futex(struct tracer *tracer, const struct call *wake)
{
	int64_t left = wake->result;

	vec_foreach(each, &tracer->threads) {
		struct thread *thread = *each;

		if (left > 0 && is_within(thread, REACH_FUTEXES) &&
		    thread->call.arguments[0] == wake->arguments[0]) {
			settle_thread(tracer, thread);
			left -= thread->state != THREAD_BLOCKED;
		}
	}
	return left <= 0 && !futex_call_hands_over(wake);
}

/* In the order of their numbers, and not in that in which the kernel happened to run them. */
static size_t queue_woken(struct tracer *tracer, const struct thread *caller)
{
	size_t count = 0;

	vec_foreach(each, &tracer->threads) {
		struct thread *thread = *each;
		uint64_t state = mix(tracer->schedule->seed, tracer->wakeups);

		if (thread->has_woken && thread->state == THREAD_READY && thread != caller) {
			thread->queued = ++tracer->queue_length;
			thread->point = (struct point){ .kind = POINT_WOKEN,
							.place = (uint64_t)thread->call.number };
			count++;
			/* A pool of threads meets each new piece of work without a new thread. */
			if (one_in(&state, ++tracer->wakeups))
				sites_rearm(thread->space, 0);
		}
		thread->has_woken = false;
	}
	return count;
}

size_t threads_settle(struct tracer *tracer, enum reach reach, const struct thread *caller)
{
	bool is_done = reach == REACH_FUTEXES && settle_futex(tracer, &caller->call);

	while (!is_done) {
		is_done = true;
		for (size_t i = 0; i < tracer->threads.count; i++) {
			struct thread *thread = tracer->threads.items[i];

			if (!is_within(thread, reach) || !settle_thread(tracer, thread))
				continue;
			is_done = false;
			if (thread->state == THREAD_DEAD)
				reach = REACH_ALL;
		}
		if (is_done && reach == REACH_ALL)
			is_done = !reap(tracer);
	}
	return queue_woken(tracer, caller);
}

static struct thread *first_in_queue(const struct tracer *tracer, const struct thread *except,
				     bool includes_stopped)
{
	struct thread *first = NULL;

	vec_foreach(each, &tracer->threads) {
		struct thread *thread = *each;
		bool is_stopped = thread->stopped_at &&
				  tracer->log.points - thread->stopped_at < LONGEST_STOP_POINTS;

		if (thread->state == THREAD_READY && thread != except &&
		    (includes_stopped || !is_stopped) && (!first || thread->queued < first->queued))
			first = thread;
	}
	return first;
}

struct thread *threads_next(const struct tracer *tracer, const struct thread *except)
{
	struct thread *next = first_in_queue(tracer, except, false);

	return next ? next : first_in_queue(tracer, except, true);
}

struct thread *threads_longest_waiting(const struct tracer *tracer, const struct thread *except)
{
	return first_in_queue(tracer, except, true);
}

void threads_stop_blocked(struct tracer *tracer, pid_t pid)
{
	vec_foreach(each, &tracer->threads) {
		struct thread *thread = *each;

		if (thread->state != THREAD_BLOCKED || (pid && thread->pid != pid))
			continue;
		tracee_interrupt(thread);
		thread->is_group_stopped = false;
		settle_thread(tracer, thread);
	}
}

static void undo_changes(struct thread *thread)
{
	uint64_t arguments[CPU_CALL_ARGUMENTS] = { 0 };

	if (thread->position == POSITION_CALL_ENTRY)
		tracee_cancel_call(thread);
	if (thread->position == POSITION_CODE && thread->state < THREAD_BLOCKED) {
		/* The kernel forgets to restart a call once another has come between. */
		if (thread->call.will_restart)
			cpu_rewind_call(&thread->registers, thread->call.number);
		if (thread->watchpoints_version)
			cpu_set_watchpoints(thread->tid,
					    (const struct watchpoint[CPU_WATCHPOINTS]){ 0 });
		cpu_cycle_trap_arguments(false, arguments);
		tracee_inject(thread, SYS_prctl, arguments);
	}
	vec_foreach(breakpoint, &thread->space->breakpoints)
		space_remove_roles(thread->space, breakpoint, breakpoint->roles);
}

void threads_let_go(struct tracer *tracer, pid_t pid)
{
	threads_stop_blocked(tracer, pid);
	vec_foreach(thread, &tracer->threads)
		if (!pid || (*thread)->pid == pid)
			undo_changes(*thread);
	vec_foreach(thread, &tracer->threads) {
		if (pid && (*thread)->pid != pid)
			continue;
		tracee_detach(*thread);
		timers_drop_process(tracer, (*thread)->pid, false);
		(*thread)->state = THREAD_GONE;
	}
	forget_gone(tracer);
}
