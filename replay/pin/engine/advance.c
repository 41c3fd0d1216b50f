#include "replay/pin/engine/advance.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/compat.h"
#include "replay/pin/engine/calls.h"
#include "replay/pin/engine/chance.h"
#include "replay/pin/engine/clock.h"
#include "replay/pin/engine/sharing.h"
#include "replay/pin/engine/spin.h"
#include "replay/pin/engine/steps.h"
#include "replay/pin/engine/strategy.h"
#include "replay/pin/engine/threads.h"
#include "replay/pin/engine/tracee.h"
#include "replay/pin/engine/update.h"
#include "replay/pin/memory/sites.h"

#define CYCLES_PER_NS 2
#define LEAK_CHECK_SECONDS 30

static size_t read_instruction(const struct thread *thread, uint8_t code[CPU_LONGEST_INSTRUCTION])
{
	return space_read_code(thread->space, cpu_get(&thread->registers, CPU_PC), code,
			       CPU_LONGEST_INSTRUCTION);
}

static void emulate(struct thread *thread, uint64_t value)
{
	uint8_t code[CPU_LONGEST_INSTRUCTION];
	size_t size = read_instruction(thread, code);

	cpu_emulate(code, size, &thread->registers, value);
	thread->has_new_registers = true;
}

static void note_step(struct tracer *tracer, struct thread *thread)
{
	if (tracer->observer)
		tracer->observer->has_stepped(tracer->observer, thread);
}

static void hit_site(struct tracer *tracer, struct thread *thread, struct breakpoint *site)
{
	uint8_t code[CPU_LONGEST_INSTRUCTION];
	struct access access = cpu_access(code, read_instruction(thread, code), &thread->registers);
	/* A site that names no memory is the entry of a lock function. */
	uint64_t object = access.address ?: cpu_get(&thread->registers, CPU_CALL_ARGUMENT);

	thread->point = (struct point){ POINT_SITE, site->place, object };
	update_arrive(thread, &access);
	if (access.address)
		sharing_note(tracer, thread, &access);
	sites_count_hit(thread->space, site);
}

static void hit_breakpoint(struct tracer *tracer, struct thread *thread,
			   struct breakpoint *breakpoint)
{
	tracee_set(thread, CPU_PC, breakpoint->address);
	if (breakpoint->roles & ROLE_RANDOM) {
		emulate(thread, chance_random_word(tracer, thread));
		note_step(tracer, thread);
		return;
	}
	thread->is_past_breakpoint = true;
	if (breakpoint->roles & (ROLE_SPIN | ROLE_KNOWN_SPIN)) {
		thread->point = (struct point){ .kind = spin_point_kind(thread, breakpoint),
						.place = breakpoint->place };
	} else if (breakpoint->roles & ROLE_SITE) {
		hit_site(tracer, thread, breakpoint);
	}
}

static bool is_at_cycle_count(const struct thread *thread)
{
	uint8_t code[CPU_LONGEST_INSTRUCTION];
	size_t size = read_instruction(thread, code);
	bool has_frame_pointer = false;

	return cpu_decode(code, size, &has_frame_pointer).kind == INSTRUCTION_CYCLE_COUNT;
}

/* Returns whether the signal is of our own making, and so not for the test. */
static bool take_own_signal(struct tracer *tracer, struct thread *thread, int signal_number)
{
	siginfo_t info;

	if ((signal_number != SIGTRAP && signal_number != SIGSEGV) ||
	    ptrace(PTRACE_GETSIGINFO, thread->tid, NULL, &info) < 0 || info.si_code <= 0)
		return false;
	if (signal_number == SIGSEGV) {
		if (info.si_code != SI_KERNEL || !is_at_cycle_count(thread))
			return false;
		emulate(thread, CYCLES_PER_NS * (uint64_t)clock_read(tracer, CLOCK_MONOTONIC));
		thread->point.kind = POINT_POLL;
		note_step(tracer, thread);
		return true;
	}
	uint64_t address = cpu_breakpoint_hit(&info, &thread->registers);
	struct breakpoint *breakpoint = space_breakpoint(thread->space, address);

	if (address && !(breakpoint && breakpoint->roles))
		return false;
	if (address) {
		hit_breakpoint(tracer, thread, breakpoint);
		return true;
	}
	if (tracer->observer && tracer->observer->has_trapped(tracer->observer, thread))
		return true;
	if (thread->is_stepping)
		note_step(tracer, thread);
	return thread->is_stepping;
}

static void on_signal(struct tracer *tracer, struct thread *thread, int signal_number)
{
	thread->is_past_breakpoint = false;
	if (take_own_signal(tracer, thread, signal_number))
		return;
	thread->signal = signal_number;
	if (tracer->observer)
		tracer->observer->has_signal(tracer->observer, thread);
	if (tracer->see_signal)
		tracer->see_signal(tracer->signal_context, thread->tid, signal_number);
}

/*
 * LeakSanitizer stops the process's threads with ptrace, so it needs them untraced. It does that
 * as the process exits, and everything else is held until then.
 */
static void let_leak_check_run(struct tracer *tracer, struct thread *thread)
{
	const struct thread leader = *thread;
	double give_up = clock_seconds() + LEAK_CHECK_SECONDS;
	int status = 0;

	threads_let_go(tracer, leader.pid);
	if (leader.pid == tracer->root)
		TEMP_FAILURE_RETRY(waitpid(leader.pid, &status, 0));
	for (char state; (state = tracee_state(leader.pid)) && state != 'Z';) {
		if (clock_seconds() > give_up) {
			tracer_note_loose(tracer, LOOSE_OUTSIDE);
			break;
		}
		tracee_nap(MILLISECOND);
	}
	threads_note_end(tracer, &leader, status);
	threads_settle(tracer, REACH_ALL, NULL);
}

static void begin_call(struct tracer *tracer, struct thread *thread)
{
	/* A signal that came while it stood at the entry must run its handler before the call. */
	if (thread->signals_seen != tracer->signals) {
		tracee_cancel_call(thread);
		thread->skips_call_point = true;
	} else if (call_clone_flags(thread) & CLONE_UNTRACED) {
		let_leak_check_run(tracer, thread);
	} else {
		calls_enter(tracer, thread);
	}
}

/* Whether the call slept for a moment on its way must make no difference: that is timing. */
static void finish_call(struct tracer *tracer, struct thread *thread)
{
	const struct call *call = &thread->call;
	size_t woken = 0;

	tracer->signals += call->reach == REACH_ALL;
	if (call->reach != REACH_NOBODY)
		woken = threads_settle(tracer, call->reach, thread);
	if (thread->state != THREAD_READY)
		return;
	if (woken || call->has_created || (call->reach == REACH_ALL && tracer->threads.count > 1))
		thread->point =
			(struct point){ .kind = POINT_AFTER_CALL, .place = (uint64_t)call->number };
	note_step(tracer, thread);
}

static void on_call_stop(struct tracer *tracer, struct thread *thread)
{
	if (thread->position == POSITION_IN_CALL) {
		calls_leave(tracer, thread);
		finish_call(tracer, thread);
		return;
	}
	thread->is_past_breakpoint = false;
	/* An interrupt that crossed this stop is still pending, and would break the call. */
	if (thread->is_interrupted) {
		tracee_cancel_call(thread);
		return;
	}
	spin_reset(tracer);
	calls_arrive(tracer, thread);
}

static bool is_in_exec(const struct thread *thread)
{
	return thread->position == POSITION_IN_CALL &&
	       (thread->call.number == SYS_execve || thread->call.number == SYS_execveat);
}

static void on_tick(struct tracer *tracer, struct thread *thread)
{
	if (thread->position != POSITION_CODE || thread->is_interrupted || thread->is_stepping)
		return;
	if (spin_tick(tracer, thread) ||
	    (tracer->observer && tracer->observer->wants_attention(tracer->observer)))
		tracee_interrupt(thread);
}

static void on_creation(struct tracer *tracer, struct thread *thread, bool is_vfork)
{
	unsigned long tid;

	if (ptrace(PTRACE_GETEVENTMSG, thread->tid, NULL, &tid) < 0)
		return;
	struct thread *child = threads_add(tracer, (pid_t)tid, thread);

	steps_note_birth(tracer, thread, child);
	if (child->state == THREAD_READY && is_vfork)
		thread->state = THREAD_HELD;
}

static void on_stop(struct tracer *tracer, struct thread *thread, struct stop stop)
{
	switch (stop.kind) {
	case STOP_CALL:
		on_call_stop(tracer, thread);
		break;
	case STOP_SIGNAL:
		on_signal(tracer, thread, stop.signal);
		break;
	case STOP_CREATED:
	case STOP_VFORKED:
		on_creation(tracer, thread, stop.kind == STOP_VFORKED);
		break;
	case STOP_EXEC:
		threads_note_exec(tracer, thread);
		break;
	case STOP_INTERRUPT:
		thread->is_interrupted = false;
		break;
	case STOP_TICK:
		on_tick(tracer, thread);
		break;
	case STOP_ASLEEP:
		thread->state = THREAD_BLOCKED;
		finish_call(tracer, thread);
		break;
	case STOP_GROUP:
	case STOP_DEAD:
		if (stop.kind == STOP_GROUP)
			tracee_stay_stopped(thread);
		thread->state = stop.kind == STOP_GROUP ? THREAD_BLOCKED : THREAD_DEAD;
		tracer->signals++;
		threads_settle(tracer, REACH_ALL, thread);
		break;
	}
}

static void resume(struct tracer *tracer, struct thread *thread)
{
	bool steps = false;

	if (thread->position == POSITION_CALL_ENTRY)
		begin_call(tracer, thread);
	if (thread->state != THREAD_READY)
		return;
	if (thread->position == POSITION_CODE) {
		if (thread->space->wants_sites && tracer->schedule->seed != PLAIN_SEED)
			sites_place(thread->space, tracer->schedule);
		steps = spin_wants_step(tracer, thread);
		if (thread->point.kind || update_load(thread))
			return;
		steps |= tracer->observer && tracer->observer->will_run(tracer->observer, thread);
		update_store(thread);
		steps |= thread->update.stage == UPDATE_STORING;
	}
	tracee_resume(thread, steps);
}

void advance(struct tracer *tracer, struct thread *thread)
{
	spin_reset(tracer);
	thread->is_newborn = false;
	while (thread->is_running ||
	       (thread->state == THREAD_READY && !thread->point.kind && !tracer_must_end(tracer))) {
		if (!thread->is_running)
			resume(tracer, thread);
		if (!thread->is_running)
			continue;
		struct stop stop = tracee_wait(thread);

		if (stop.kind >= STOP_DEAD && is_in_exec(thread) &&
		    threads_help_exec(tracer, thread)) {
			thread->is_running = false;
			stop.kind = STOP_EXEC;
		}
		if (stop.kind != STOP_TICK)
			update_finish(thread);
		on_stop(tracer, thread, stop);
	}
}
