#include "capture/stacks/stacks.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/file.h"
#include "capture/stacks/dump.h"
#include "capture/stacks/hold.h"
#include "capture/stacks/task.h"

#define FOLLOW_OPTIONS (PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK)
#define DEATH_LIMIT 16

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
/* Raised by the instruction or the call that the thread is at. */
#define FAULT_SIGNALS                                                                              \
	(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |      \
	 SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGABRT))
/* Children die of others, such as SIGPIPE and SIGTERM, in the ordinary course of a script. */
#define NOTABLE_SIGNALS (FAULT_SIGNALS | SIGNAL_BIT(SIGXCPU) | SIGNAL_BIT(SIGXFSZ))
#define STOP_SIGNALS                                                                               \
	(SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define HARMLESS_SIGNALS                                                                           \
	(STOP_SIGNALS | SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) |           \
	 SIGNAL_BIT(SIGWINCH))

struct stack_taker {
	struct watcher watcher;
	struct record *record;
	const struct listener *listener;
	int gate[2]; /* the child waits here until it is followed */
	pid_t root;
	bool following;
	pid_t in_handler; /* the last thread that caught a fault of its own */
	pid_t last_dead;
	unsigned deaths;
};

static bool signal_in(int number, uint64_t set)
{
	return number >= 1 && number <= 64 && (SIGNAL_BIT(number) & set);
}

static int prepare(struct watcher *self, struct strv *env, struct error *err)
{
	struct stack_taker *taker = (struct stack_taker *)self;

	(void)env;
	return pipe2(taker->gate, O_CLOEXEC) < 0 ? error_set(err, errno, "cannot create a pipe")
						 : 0;
}

static int in_child(struct watcher *self, struct error *err)
{
	struct stack_taker *taker = (struct stack_taker *)self;
	char byte;

	(void)err;
	fd_close(&taker->gate[1]);
	fd_read(taker->gate[0], &byte, 1);
	return 0;
}

static int started(struct watcher *self, pid_t child, struct error *err)
{
	struct stack_taker *taker = (struct stack_taker *)self;
	const char *refusal = listener_refusal(taker->listener);

	(void)err;
	taker->root = child;
	if (refusal)
		record_warn(taker->record, "a crash will have no stacks: %s", refusal);
	else if (ptrace_with(PTRACE_SEIZE, child, FOLLOW_OPTIONS) < 0)
		record_warn(
			taker->record,
			"a crash will have no stacks, as ptrace is refused (%s); see refail doctor",
			strerror(errno));
	else
		taker->following = true;
	fd_close(&taker->gate[0]);
	fd_close(&taker->gate[1]);
	return 0;
}

static void yield_to_tracer(struct watcher *self, struct trap *trap, const void *detail)
{
	uint64_t request = trap->arguments[0];
	bool offers_itself = request == PTRACE_TRACEME;
	pid_t tid = offers_itself ? trap->tid : (pid_t)trap->arguments[1];
	struct hold hold;

	(void)self, (void)detail;
	if (!offers_itself && request != PTRACE_ATTACH && request != PTRACE_SEIZE)
		return;
	if (!hold_request_traced(tid, &hold))
		return;
	if (tid == trap->tid)
		trap_restart(trap);
	if (hold_wait(&hold))
		hold_detach(&hold);
}

static void see_signal(struct stack_taker *taker, pid_t tid, int number)
{
	struct task task;
	siginfo_t info;

	if (signal_in(number, HARMLESS_SIGNALS) || !task_read(tid, &task) ||
	    ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) < 0)
		return;
	bool from_kernel = info.si_code > 0;
	bool is_crash =
		signal_in(number, FAULT_SIGNALS) && (from_kernel || info.si_pid == task.process);

	if (signal_in(number, task.handled_signals)) {
		taker->in_handler = is_crash ? tid : taker->in_handler;
		return;
	}
	if (task.process == taker->last_dead ||
	    (task.process != taker->root && !signal_in(number, NOTABLE_SIGNALS)))
		return;
	taker->last_dead = task.process;
	if (++taker->deaths > DEATH_LIMIT && task.process != taker->root)
		return;
	struct death death = {
		.process = task.process,
		.tid = tid,
		.signal = number,
		.is_crash = is_crash,
		.has_address = from_kernel && (number == SIGSEGV || number == SIGBUS),
		.address = (uintptr_t)info.si_addr,
		.reraised = !from_kernel && taker->in_handler == tid,
	};

	dump_death(&death, taker->record);
}

static bool waited(struct watcher *self, pid_t tid, int wait_status)
{
	struct stack_taker *taker = (struct stack_taker *)self;
	int event = wait_status >> 16;
	int number = WSTOPSIG(wait_status);

	if (!WIFSTOPPED(wait_status))
		return false;
	if (!taker->following) {
		hold_detach(&(struct hold){ .tid = tid });
	} else if (event == PTRACE_EVENT_STOP && signal_in(number, STOP_SIGNALS)) {
		ptrace_with(PTRACE_LISTEN, tid, 0);
	} else if (event) {
		ptrace_with(PTRACE_CONT, tid, 0);
	} else {
		see_signal(taker, tid, number);
		ptrace_with(PTRACE_CONT, tid, (unsigned long)number);
	}
	return true;
}

static void timed_out(struct watcher *self)
{
	struct stack_taker *taker = (struct stack_taker *)self;

	dump_hang(taker->record);
	/* The signals that end the run now are our own doing. */
	taker->following = false;
}

static void finish(struct watcher *self)
{
	struct stack_taker *taker = (struct stack_taker *)self;

	if (taker->deaths > DEATH_LIMIT)
		record_warn(taker->record,
			    "%u processes died of a signal; the first %d have stacks",
			    taker->deaths, DEATH_LIMIT);
}

static void destroy(struct watcher *self)
{
	struct stack_taker *taker = (struct stack_taker *)self;

	fd_close(&taker->gate[0]);
	fd_close(&taker->gate[1]);
	free(taker);
}

void stacks_add(struct watchers *watchers, struct listener *listener, struct record *record,
		bool at_death)
{
	struct stack_taker *taker = xcalloc(1, sizeof(*taker));

	*taker = (struct stack_taker){
		.watcher = { .waited = waited,
			     .timed_out = timed_out,
			     .finish = finish,
			     .destroy = destroy,
			     .fd = -1 },
		.record = record,
		.listener = listener,
		.gate = { -1, -1 },
	};
	vec_push(watchers, &taker->watcher);
	if (!at_death)
		return;
	taker->watcher.prepare = prepare;
	taker->watcher.in_child = in_child;
	taker->watcher.started = started;
	listener_subscribe(listener, (struct subscription){ .rule = { .syscall = "ptrace" },
							    .handle = yield_to_tracer,
							    .owner = &taker->watcher });
}
