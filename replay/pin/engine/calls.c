#include "replay/pin/engine/calls.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/compat.h"
#include "replay/pin/engine/chance.h"
#include "replay/pin/engine/clock.h"
#include "replay/pin/engine/layout.h"
#include "replay/pin/engine/timeouts.h"
#include "replay/pin/engine/timers.h"
#include "replay/pin/engine/tracee.h"
#include "replay/pin/memory/sites.h"

/* A loop of calls that no other thread can see is a spin too. */
#define PRIVATE_CALLS_FOR_YIELD 256

enum call_class {
	CALL_FILE,    /* any call without a row: it may wake a reader, and seldom sleeps */
	CALL_PRIVATE, /* no other thread can tell when it happens */
	CALL_QUIET,   /* it wakes nobody and never sleeps */
	CALL_CLOCK,
	CALL_YIELD,
	CALL_WAIT,     /* it wakes nobody, and often sleeps */
	CALL_TRANSFER, /* it may wake a reader or a writer, and often sleeps */
	CALL_SIGNAL,
	CALL_END_THREAD,
	CALL_END_PROCESS,
};

static const struct {
	enum point_kind point;
	enum reach reach;
	bool may_sleep;
} classes[] = {
	[CALL_FILE] = { POINT_CALL, REACH_FILES, false },
	[CALL_PRIVATE] = { POINT_NONE, REACH_NOBODY, false },
	[CALL_QUIET] = { POINT_CALL, REACH_NOBODY, false },
	[CALL_CLOCK] = { POINT_POLL, REACH_NOBODY, false },
	[CALL_YIELD] = { POINT_YIELD, REACH_NOBODY, false },
	[CALL_WAIT] = { POINT_CALL, REACH_NOBODY, true },
	[CALL_TRANSFER] = { POINT_CALL, REACH_FILES, true },
	[CALL_SIGNAL] = { POINT_CALL, REACH_ALL, false },
	[CALL_END_THREAD] = { POINT_CALL, REACH_ALL, true },
	[CALL_END_PROCESS] = { POINT_EXIT, REACH_ALL, true },
};

static void refuse(struct tracer *tracer, struct thread *thread)
{
	(void)tracer;
	call_answer(thread, -ENOSYS);
}

static void skip(struct tracer *tracer, struct thread *thread)
{
	(void)tracer;
	call_answer(thread, 0);
}

static void enter_futex(struct tracer *tracer, struct thread *thread)
{
	(void)tracer;
	thread->call.may_sleep = futex_call_waits(&thread->call);
	thread->call.reach = thread->call.may_sleep ? REACH_NOBODY : REACH_FUTEXES;
}

static void leave_mmap(struct tracer *tracer, struct thread *thread)
{
	const uint64_t *arguments = thread->call.arguments;

	if (arguments[3] & MAP_FIXED)
		space_forget(thread->space, arguments[0], arguments[1]);
	if ((arguments[2] & PROT_EXEC) && !(arguments[3] & MAP_ANONYMOUS))
		sites_note_code(thread->space, thread->tid, &tracer->modules, tracer->schedule);
	thread->space->wants_sites |= (arguments[2] & PROT_WRITE) && (arguments[3] & MAP_SHARED);
}

static void leave_munmap(struct tracer *tracer, struct thread *thread)
{
	(void)tracer;
	space_forget(thread->space, thread->call.arguments[0], thread->call.arguments[1]);
}

/* A handler for a signal that others send can race with the code that it interrupts. */
static void leave_sigaction(struct tracer *tracer, struct thread *thread)
{
	static const int sent[] = { SIGHUP, SIGINT, SIGUSR1, SIGUSR2, SIGTERM };

	(void)tracer;
	array_foreach(number, sent)
		thread->space->wants_sites |=
			*number == (int)thread->call.arguments[0] && thread->call.arguments[1];
}

static void leave_exec(struct tracer *tracer, struct thread *thread)
{
	if (!cpu_is_native(&thread->registers)) {
		error_say(tracer->refusal, ENOEXEC,
			  "it runs a 32-bit program, which cannot be pinned");
		return;
	}
	layout_arrange(tracer, thread);
	sites_note_code(thread->space, thread->tid, &tracer->modules, tracer->schedule);
	thread->program =
		thread->space->mappings.count ? thread->space->mappings.items[0].module : NULL;
	tracer->has_started = true;
}

static void leave_listen(struct tracer *tracer, struct thread *thread)
{
	(void)thread;
	tracer->has_listener = true;
}

static void leave_connect(struct tracer *tracer, struct thread *thread)
{
	(void)thread;
	if (!tracer->has_listener)
		tracer_note_loose(tracer, LOOSE_OUTSIDE);
}

/* A socket's own timeouts run on the real clock. */
static void leave_setsockopt(struct tracer *tracer, struct thread *thread)
{
	int option = (int)thread->call.arguments[2];

	if (thread->call.arguments[1] == SOL_SOCKET &&
	    (option == SO_RCVTIMEO || option == SO_SNDTIMEO))
		tracer->uses_real_time = true;
}

/* A kernel thread carries the bytes across a pseudo-terminal, in its own time. */
static void leave_ioctl(struct tracer *tracer, struct thread *thread)
{
	tracer->uses_real_time |= (unsigned)thread->call.arguments[1] == (unsigned)TIOCSPTLCK;
}

static void leave_io_uring(struct tracer *tracer, struct thread *thread)
{
	(void)thread;
	tracer_note_loose(tracer, LOOSE_IO_URING);
}

static void enter_ptrace(struct tracer *tracer, struct thread *thread)
{
	(void)thread;
	tracer_note_loose(tracer, LOOSE_PTRACE);
}

static const struct call_rule {
	enum call_class class;
	void (*enter)(struct tracer *tracer, struct thread *thread);
	void (*leave)(struct tracer *tracer, struct thread *thread); /* only after success */
} rules[] = {
	[SYS_brk] = { .class = CALL_PRIVATE },
	[SYS_mprotect] = { .class = CALL_PRIVATE },
	[SYS_madvise] = { .class = CALL_PRIVATE },
	[SYS_mremap] = { .class = CALL_PRIVATE },
	[SYS_rt_sigprocmask] = { .class = CALL_PRIVATE },
	[SYS_rt_sigreturn] = { .class = CALL_PRIVATE },
	[SYS_sigaltstack] = { .class = CALL_PRIVATE },
	[SYS_set_robust_list] = { .class = CALL_PRIVATE },
	[SYS_set_tid_address] = { .class = CALL_PRIVATE },
	[SYS_prlimit64] = { .class = CALL_PRIVATE },
	[SYS_getuid] = { .class = CALL_PRIVATE },
	[SYS_geteuid] = { .class = CALL_PRIVATE },
	[SYS_getgid] = { .class = CALL_PRIVATE },
	[SYS_getegid] = { .class = CALL_PRIVATE },
	[SYS_mmap] = { CALL_PRIVATE, NULL, leave_mmap },
	[SYS_munmap] = { CALL_PRIVATE, NULL, leave_munmap },
	[SYS_rt_sigaction] = { CALL_QUIET, NULL, leave_sigaction },
	[SYS_getpid] = { CALL_PRIVATE, NULL, chance_leave_getpid },
	[SYS_gettid] = { CALL_PRIVATE, NULL, chance_leave_getpid },
	[SYS_getrandom] = { CALL_PRIVATE, NULL, chance_leave_getrandom },
	[SYS_getdents64] = { CALL_QUIET, NULL, chance_leave_getdents },
	[SYS_sched_getaffinity] = { CALL_PRIVATE, NULL, chance_leave_getaffinity },
	[SYS_sched_setaffinity] = { CALL_PRIVATE, chance_enter_setaffinity, NULL },
	[SYS_getcpu] = { CALL_PRIVATE, chance_enter_getcpu, NULL },
	/* The kernel would write the real CPU into the thread's memory. */
	[__NR_rseq] = { CALL_PRIVATE, refuse, NULL },
	[SYS_fstat] = { .class = CALL_QUIET },
	[SYS_newfstatat] = { .class = CALL_QUIET },
	[SYS_lseek] = { .class = CALL_QUIET },

	[SYS_sched_yield] = { CALL_YIELD, skip, NULL },
	[SYS_clock_gettime] = { CALL_CLOCK, clock_enter_gettime, NULL },
	[SYS_gettimeofday] = { CALL_CLOCK, clock_enter_gettimeofday, NULL },
	[SYS_times] = { CALL_CLOCK, NULL, clock_leave_times },
	[SYS_getrusage] = { CALL_CLOCK, NULL, clock_leave_getrusage },
	[SYS_setitimer] = { CALL_QUIET, timers_enter_itimer, NULL },
	[SYS_getitimer] = { CALL_CLOCK, timers_enter_itimer, NULL },
	[SYS_timer_create] = { CALL_QUIET, NULL, timers_leave_create },
	[SYS_timer_settime] = { CALL_QUIET, timers_enter_time, NULL },
	[SYS_timer_gettime] = { CALL_CLOCK, timers_enter_time, NULL },
	[SYS_timer_delete] = { CALL_QUIET, NULL, timers_leave_delete },
	[SYS_timerfd_create] = { CALL_QUIET, NULL, timers_leave_create },
	[SYS_timerfd_settime] = { CALL_QUIET, timers_enter_time, NULL },
	[SYS_timerfd_gettime] = { CALL_CLOCK, timers_enter_time, NULL },
	[SYS_close] = { CALL_FILE, NULL, timers_leave_delete },

	[SYS_futex] = { CALL_WAIT, enter_futex, NULL },
	[SYS_futex_waitv] = { .class = CALL_WAIT },
	[SYS_nanosleep] = { .class = CALL_WAIT },
	[SYS_clock_nanosleep] = { .class = CALL_WAIT },
	[SYS_ppoll] = { .class = CALL_WAIT },
	[SYS_pselect6] = { .class = CALL_WAIT },
	[SYS_epoll_pwait] = { .class = CALL_WAIT },
	[SYS_epoll_pwait2] = { .class = CALL_WAIT },
	[SYS_rt_sigtimedwait] = { .class = CALL_WAIT },
	[SYS_rt_sigsuspend] = { .class = CALL_WAIT },
	[SYS_wait4] = { .class = CALL_WAIT },
	[SYS_waitid] = { .class = CALL_WAIT },
	[SYS_read] = { CALL_TRANSFER, NULL, chance_leave_read },
	[SYS_readv] = { CALL_TRANSFER, NULL, chance_leave_read },
	[SYS_pread64] = { CALL_QUIET, NULL, chance_leave_read },
	[SYS_recvfrom] = { .class = CALL_TRANSFER },
	[SYS_recvmsg] = { .class = CALL_TRANSFER },
	[SYS_accept] = { .class = CALL_TRANSFER },
	[SYS_accept4] = { .class = CALL_TRANSFER },
	[SYS_flock] = { .class = CALL_TRANSFER },

	[SYS_listen] = { CALL_QUIET, NULL, leave_listen },
	[SYS_connect] = { CALL_FILE, NULL, leave_connect },
	[SYS_setsockopt] = { CALL_QUIET, NULL, leave_setsockopt },
	[SYS_ioctl] = { CALL_FILE, NULL, leave_ioctl },
	[SYS_io_uring_setup] = { CALL_QUIET, NULL, leave_io_uring },
	[SYS_ptrace] = { CALL_QUIET, enter_ptrace, NULL },

	[SYS_kill] = { .class = CALL_SIGNAL },
	[SYS_tkill] = { .class = CALL_SIGNAL },
	[SYS_tgkill] = { .class = CALL_SIGNAL },
	[SYS_rt_sigqueueinfo] = { .class = CALL_SIGNAL },
	[SYS_rt_tgsigqueueinfo] = { .class = CALL_SIGNAL },
	[SYS_pidfd_send_signal] = { .class = CALL_SIGNAL },
	[SYS_clone] = { .class = CALL_QUIET },
	[SYS_clone3] = { .class = CALL_QUIET },
	[SYS_execve] = { CALL_SIGNAL, NULL, leave_exec },
	[SYS_execveat] = { CALL_SIGNAL, NULL, leave_exec },
	[SYS_exit] = { .class = CALL_END_THREAD },
	[SYS_exit_group] = { .class = CALL_END_PROCESS },
#ifdef SYS_poll
	[SYS_time] = { CALL_CLOCK, clock_enter_time, NULL },
	[SYS_alarm] = { CALL_QUIET, timers_enter_alarm, NULL },
	[SYS_arch_prctl] = { .class = CALL_PRIVATE },
	[SYS_pause] = { .class = CALL_WAIT },
	[SYS_poll] = { .class = CALL_WAIT },
	[SYS_select] = { .class = CALL_WAIT },
	[SYS_epoll_wait] = { .class = CALL_WAIT },
#endif
};

static const struct call_rule *rule_of(const struct call *call)
{
	static const struct call_rule unlisted;

	return (unsigned long)call->number < ARRAY_SIZE(rules) ? &rules[call->number] : &unlisted;
}

void calls_arrive(struct tracer *tracer, struct thread *thread)
{
	struct call *call = &thread->call;
	long number = (long)cpu_get(&thread->registers, CPU_CALL_NUMBER);
	uint64_t pc = cpu_get(&thread->registers, CPU_PC);

	*call = (struct call){
		.number = number,
		.pc = pc,
		.is_restart = call->will_restart && call->number == number && call->pc == pc,
	};
	enum call_class class = rule_of(call)->class;
	enum point_kind kind = classes[class].point;

	for (int i = 0; i < CPU_CALL_ARGUMENTS; i++)
		call->arguments[i] = cpu_get(&thread->registers, CPU_CALL_ARGUMENT + i);
	call->reach = classes[class].reach;
	call->may_sleep = classes[class].may_sleep;
	thread->position = POSITION_CALL_ENTRY;
	thread->signals_seen = tracer->signals;

	/* Until the exec it is our own code that runs, which may differ from run to run. */
	if (call->is_restart || !tracer->has_started)
		return;
	thread->private_calls = class == CALL_PRIVATE ? thread->private_calls + 1 : 0;
	if (class == CALL_PRIVATE && thread->private_calls % PRIVATE_CALLS_FOR_YIELD == 0)
		kind = POINT_POLL;
	if (thread->skips_call_point && class != CALL_PRIVATE)
		thread->skips_call_point = false;
	else
		thread->point = (struct point){ .kind = kind, .place = (uint64_t)number };
}

void calls_enter(struct tracer *tracer, struct thread *thread)
{
	const struct call_rule *rule = rule_of(&thread->call);

	thread->position = POSITION_IN_CALL;
	if (!tracer->has_started)
		return;
	if (rule->enter)
		rule->enter(tracer, thread);
	timeouts_enter(tracer, thread);
	if (thread->call.is_answered) {
		thread->call.is_changed = true;
		tracee_set(thread, CPU_CALL_NUMBER, UINT64_MAX);
	}
}

void calls_leave(struct tracer *tracer, struct thread *thread)
{
	struct call *call = &thread->call;
	const struct call_rule *rule = rule_of(call);
	int64_t result = (int64_t)cpu_get(&thread->registers, CPU_CALL_RESULT);

	thread->position = POSITION_CODE;
	thread->is_interrupted = false;
	/* What rt_sigreturn seems to return is a register of the code that was interrupted. */
	if (call->number == SYS_rt_sigreturn)
		return;
	if (!call->is_answered)
		call->result = result;
	if (call->is_changed) {
		tracee_set(thread, CPU_CALL_NUMBER, (uint64_t)call->number);
		for (int i = 0; i < CPU_CALL_ARGUMENTS; i++)
			tracee_set(thread, CPU_CALL_ARGUMENT + i, call->arguments[i]);
	}
	timeouts_leave(tracer, thread);
	bool has_succeeded =
		call->result >= 0 || (call->number == SYS_connect && call->result == -EINPROGRESS);

	if (rule->leave && has_succeeded && (tracer->has_started || rule->leave == leave_exec))
		rule->leave(tracer, thread);
	if (call->result != result || call->is_changed)
		tracee_set(thread, CPU_CALL_RESULT, (uint64_t)call->result);
	call->will_restart = result_is_interruption(call->result) && call->result != -EINTR;
}

uint64_t call_clone_flags(const struct thread *thread)
{
	uint64_t flags = 0;

	if (thread->call.number == SYS_clone)
		return thread->call.arguments[0];
	if (thread->call.number == SYS_clone3)
		space_read(thread->space, thread->call.arguments[0], &flags, sizeof(flags));
#ifdef SYS_vfork
	if (thread->call.number == SYS_vfork)
		return CLONE_VM | CLONE_VFORK;
#endif
	return flags;
}
