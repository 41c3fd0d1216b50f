#include "capture/stacks/stacks.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/file.h"
#include "capture/stacks/deaths.h"
#include "capture/stacks/dump.h"
#include "capture/stacks/hold.h"

#define FOLLOW_OPTIONS (PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK)

struct stack_taker {
	struct watcher watcher;
	struct record *record;
	const struct listener *listener;
	int gate[2]; /* the child waits here until it is followed */
	bool following;
	struct deaths deaths;
};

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
	taker->deaths = (struct deaths){ .record = taker->record, .root = child };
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

static bool waited(struct watcher *self, pid_t tid, int wait_status)
{
	struct stack_taker *taker = (struct stack_taker *)self;
	int event = wait_status >> 16;
	int number = WSTOPSIG(wait_status);

	if (!WIFSTOPPED(wait_status))
		return false;
	if (!taker->following) {
		hold_detach(&(struct hold){ .tid = tid });
	} else if (event == PTRACE_EVENT_STOP && signal_stops_process(number)) {
		ptrace_with(PTRACE_LISTEN, tid, 0);
	} else if (event) {
		ptrace_with(PTRACE_CONT, tid, 0);
	} else {
		deaths_see_signal(&taker->deaths, tid, number);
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

	deaths_finish(&taker->deaths);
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
