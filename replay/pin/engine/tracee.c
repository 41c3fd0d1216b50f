/*
 * No stop is ever consumed by a wait: each thread is asked by its own id, with WNOWAIT. So the
 * order in which the kernel would report stops never matters, and a death reaches the real parent
 * only when the scheduler chooses to reap it.
 */
#include "replay/pin/engine/tracee.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/text.h"

#define TICK_US 4000
#define FIRST_NAP_NS 25000
#define LONGEST_NAP_NS 1000000
/* How long a read of the standard input must sleep to show that no more is coming. */
#define INPUT_SECONDS 0.5
#define CALL_STOP (SIGTRAP | 0x80)

static volatile sig_atomic_t has_ticked;
static struct stat supervised_streams[3];
static int listener_fd = -1;
static double resumed_at;

static void note_tick(int signal_number)
{
	(void)signal_number;
	has_ticked = true;
}

void tracee_prepare(const int streams[3])
{
	const struct timeval tick = { .tv_usec = TICK_US };
	sigset_t blocked;

	for (size_t i = 0; i < ARRAY_SIZE(supervised_streams); i++)
		fstat(streams[i], &supervised_streams[i]);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = note_tick }, NULL);
	sigfillset(&blocked);
	sigdelset(&blocked, SIGALRM);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ tick, tick }, NULL);
	prctl(PR_SET_TIMERSLACK, 1);
}

void tracee_note_listener(int fd)
{
	listener_fd = fd;
}

int tracee_seize(pid_t pid, struct error *err)
{
	long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
		       PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;

	if (ptrace(PTRACE_SEIZE, pid, NULL, options) < 0 ||
	    ptrace(PTRACE_INTERRUPT, pid, NULL, NULL) < 0)
		return error_set(err, errno, "pinning needs ptrace, which is refused here");
	return 0;
}

void tracee_set(struct thread *thread, enum register_role role, uint64_t value)
{
	cpu_set(&thread->registers, role, value);
	thread->has_new_registers = true;
}

static void request(struct thread *thread, int what)
{
	if (thread->has_new_registers)
		cpu_write_registers(thread->tid, &thread->registers);
	ptrace(what, thread->tid, NULL, (long)thread->signal);
	thread->has_new_registers = false;
	thread->signal = 0;
}

static bool is_before_call(const struct thread *thread)
{
	uint8_t code[sizeof(cpu_call_instruction.bytes)];
	size_t length = cpu_call_instruction.length;

	return space_read_code(thread->space, cpu_get(&thread->registers, CPU_PC), code, length) ==
		       length &&
	       memcmp(code, cpu_call_instruction.bytes, length) == 0;
}

void tracee_resume(struct thread *thread, bool steps)
{
	const struct breakpoint *breakpoint =
		thread->is_past_breakpoint
			? space_breakpoint(thread->space, cpu_get(&thread->registers, CPU_PC))
			: NULL;

	if (breakpoint && breakpoint->roles) {
		space_lift(thread->space, breakpoint, true);
		thread->lifted = breakpoint->address;
	}
	/* A single step would run a system call without stopping at its entry. */
	thread->is_stepping = (steps || thread->lifted) && thread->position == POSITION_CODE &&
			      !thread->call.will_restart && !is_before_call(thread);
	thread->is_running = true;
	resumed_at = 0;
	request(thread, thread->is_stepping ? PTRACE_SINGLESTEP : PTRACE_SYSCALL);
}

void tracee_interrupt(struct thread *thread)
{
	ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
	thread->is_interrupted = true;
}

void tracee_stay_stopped(struct thread *thread)
{
	request(thread, PTRACE_LISTEN);
	thread->is_group_stopped = true;
}

void tracee_detach(struct thread *thread)
{
	request(thread, PTRACE_DETACH);
}

static struct stop stop_of(const siginfo_t *info)
{
	int signal_number = info->si_status & 0xff;

	if (info->si_code != CLD_TRAPPED)
		return (struct stop){ STOP_DEAD, 0 };
	switch (info->si_status >> 8) {
	case 0:
		return (struct stop){ signal_number == CALL_STOP ? STOP_CALL : STOP_SIGNAL,
				      signal_number };
	case PTRACE_EVENT_VFORK:
		return (struct stop){ STOP_VFORKED, 0 };
	case PTRACE_EVENT_EXEC:
		return (struct stop){ STOP_EXEC, 0 };
	case PTRACE_EVENT_STOP:
		return (struct stop){ signal_number == SIGTRAP ? STOP_INTERRUPT : STOP_GROUP, 0 };
	default:
		return (struct stop){ STOP_CREATED, 0 };
	}
}

/* STOP_TICK if there is no news. */
static struct stop ask(const struct thread *thread, int flags)
{
	siginfo_t info = { 0 };

	if (waitid(P_PID, (id_t)thread->tid, &info, WEXITED | WSTOPPED | WNOWAIT | __WALL | flags) <
	    0)
		return (struct stop){ errno == EINTR ? STOP_TICK : STOP_DEAD, 0 };
	return info.si_pid ? stop_of(&info) : (struct stop){ STOP_TICK, 0 };
}

bool tracee_is_stopped(const struct thread *thread)
{
	return ask(thread, WNOHANG).kind < STOP_ASLEEP;
}

void tracee_nap(int64_t ns)
{
	struct timespec length = timespec_from_ns(ns);
	sigset_t news;

	sigemptyset(&news);
	sigaddset(&news, SIGCHLD);
	sigtimedwait(&news, NULL, &length);
}

/* The start of a file in /proc, or "". */
static const char *read_proc(pid_t tid, const char *name)
{
	static char text[128];
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tid, tid, name);
	cleanup_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? 0 : read(fd, text, sizeof(text) - 1);

	text[MAX_OF(got, 0)] = '\0';
	return text;
}

char tracee_state(pid_t tid)
{
	const char *name_end = strrchr(read_proc(tid, "stat"), ')');

	return (char)(name_end && name_end[1] ? name_end[2] : '\0');
}

/* Which of the supervisor's streams the call reads or writes, or -1. */
static int supervised_stream(const struct thread *thread)
{
	long number = thread->call.number;
	bool reads = number == SYS_read || number == SYS_readv;
	struct stat file;
	char path[64];

	if (!reads && number != SYS_write && number != SYS_writev && number != SYS_sendfile)
		return -1;
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", thread->tid, (int)thread->call.arguments[0]);
	if (stat(path, &file) < 0)
		return -1;
	for (int i = reads ? 0 : 1; i < (reads ? 1 : 3); i++)
		if (file.st_ino == supervised_streams[i].st_ino &&
		    file.st_dev == supervised_streams[i].st_dev)
			return i;
	return -1;
}

/*
 * The supervisor drains the console, feeds the standard input and answers seccomp notifications,
 * each in its own time. A thread that waits for it has not blocked.
 */
static bool waits_for_supervisor(const struct thread *thread)
{
	/* The listener is readable until a call is received, and writable until it is answered. */
	struct pollfd listener = { .fd = listener_fd, .events = POLLIN | POLLOUT };

	if (listener_fd >= 0 && TEMP_FAILURE_RETRY(poll(&listener, 1, 0)) > 0 &&
	    (listener.revents & (POLLIN | POLLOUT | POLLERR)))
		return true;
	int stream = supervised_stream(thread);

	if (stream != STDIN_FILENO)
		return stream > 0;
	if (resumed_at == 0)
		resumed_at = clock_seconds();
	return clock_seconds() - resumed_at < INPUT_SECONDS;
}

/*
 * These never wait for another thread of the test, though they may for a seccomp listener or a file
 * server outside it. Their stops must come to the thread whose turn it is.
 */
static bool makes_or_replaces_process(const struct call *call)
{
#ifdef SYS_fork
	if (call->number == SYS_fork || call->number == SYS_vfork)
		return true;
#endif
	return call->number == SYS_execve || call->number == SYS_execveat ||
	       call->number == SYS_clone || call->number == SYS_clone3;
}

/*
 * A thread shows state S a moment before it sleeps, and can be preempted in between. The file
 * "syscall" says "running" unless the thread is really off the CPU.
 */
static struct stop look(const struct thread *thread, bool has_just_called)
{
	struct stop stop = ask(thread, WNOHANG);

	if (stop.kind != STOP_TICK)
		return stop;
	char state = tracee_state(thread->tid);

	/* A leader's death is not reported while other threads of its process remain. */
	if (state == 'Z' || state == 'X')
		return (struct stop){ STOP_DEAD, 0 };
	bool may_be_asleep = thread->is_group_stopped
				     ? state == 't'
				     : state == 'S' && thread->position == POSITION_IN_CALL &&
					       !makes_or_replaces_process(&thread->call);

	if (!may_be_asleep || (has_just_called && waits_for_supervisor(thread)) ||
	    str_starts(read_proc(thread->tid, "syscall"), "running"))
		return stop;
	/* Having got its answer from the supervisor, it may now be waiting for the disk. */
	if (has_just_called && !thread->call.may_sleep && tracee_state(thread->tid) != 'S')
		return stop;
	stop = ask(thread, WNOHANG);
	return stop.kind == STOP_TICK ? (struct stop){ STOP_ASLEEP, 0 } : stop;
}

static struct stop take(struct thread *thread, struct stop stop)
{
	if (stop.kind == STOP_TICK)
		return stop;
	if (thread->lifted)
		space_lift(thread->space, space_breakpoint(thread->space, thread->lifted), false);
	thread->lifted = 0;
	thread->is_running = false;
	if (stop.kind < STOP_ASLEEP) {
		thread->is_group_stopped = false;
		cpu_read_registers(thread->tid, &thread->registers);
	}
	return stop;
}

struct stop tracee_wait(struct thread *thread)
{
	struct stop stop = { STOP_TICK, 0 };

	if (thread->position != POSITION_IN_CALL || !thread->call.may_sleep) {
		stop = ask(thread, 0);
		return take(thread, stop.kind == STOP_TICK ? look(thread, true) : stop);
	}
	/* The thread shares our CPU, so it gets to run only while we nap. */
	tracee_nap(0);
	stop = ask(thread, WNOHANG);
	has_ticked = false;
	for (int64_t nap = FIRST_NAP_NS; stop.kind == STOP_TICK && !has_ticked;
	     nap = MIN_OF(2 * nap, LONGEST_NAP_NS)) {
		tracee_nap(nap);
		stop = look(thread, true);
	}
	return take(thread, stop);
}

struct stop tracee_settle(struct thread *thread, bool *stirred)
{
	struct stop stop = look(thread, false);

	for (int64_t nap = FIRST_NAP_NS; stop.kind == STOP_TICK;
	     nap = MIN_OF(2 * nap, LONGEST_NAP_NS)) {
		*stirred = true;
		tracee_nap(nap);
		stop = look(thread, false);
	}
	return take(thread, stop);
}

/* Runs to the next entry or exit of a call. False if the thread has died. */
static bool run_to_call_stop(struct thread *thread)
{
	struct stop stop = { STOP_INTERRUPT, 0 };

	while (stop.kind != STOP_CALL && stop.kind != STOP_DEAD) {
		if (stop.kind != STOP_TICK)
			request(thread, PTRACE_SYSCALL);
		stop = ask(thread, 0);
		if (stop.kind == STOP_TICK && tracee_state(thread->tid) == 'Z')
			return false;
	}
	return stop.kind == STOP_CALL;
}

void tracee_cancel_call(struct thread *thread)
{
	long number = (long)cpu_get(&thread->registers, CPU_CALL_NUMBER);

	tracee_set(thread, CPU_CALL_NUMBER, UINT64_MAX);
	run_to_call_stop(thread);
	cpu_rewind_call(&thread->registers, number);
	thread->has_new_registers = true;
	thread->is_interrupted = false;
	thread->position = POSITION_CODE;
}

int64_t tracee_inject(struct thread *thread, long number,
		      const uint64_t arguments[CPU_CALL_ARGUMENTS])
{
	const struct code *instruction = &cpu_call_instruction;
	struct registers saved = thread->registers;
	uint64_t pc = cpu_get(&saved, CPU_PC);
	uint64_t all_signals = UINT64_MAX;
	uint64_t mask;
	int signal_number = thread->signal;
	int64_t result = -ESRCH;
	struct code original;

	if (ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof(mask), &mask) < 0 ||
	    !space_read(thread->space, pc, original.bytes, instruction->length))
		return result;
	ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(mask), &all_signals);
	space_write(thread->space, pc, instruction->bytes, instruction->length);
	thread->signal = 0;
	tracee_set(thread, CPU_PC, pc + instruction->length);
	cpu_rewind_call(&thread->registers, number);
	for (int i = 0; i < CPU_CALL_ARGUMENTS; i++)
		tracee_set(thread, CPU_CALL_ARGUMENT + i, arguments[i]);
	bool has_entered = run_to_call_stop(thread);

	if (has_entered && run_to_call_stop(thread) &&
	    cpu_read_registers(thread->tid, &thread->registers))
		result = (int64_t)cpu_get(&thread->registers, CPU_CALL_RESULT);
	space_write(thread->space, pc, original.bytes, instruction->length);
	ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(mask), &mask);
	thread->registers = saved;
	thread->has_new_registers = true;
	thread->signal = signal_number;
	return result;
}
