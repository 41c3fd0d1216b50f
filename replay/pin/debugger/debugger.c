#include "replay/pin/debugger/debugger.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "base/text.h"
#include "replay/pin/debugger/remote.h"

#define GDB_SIGNAL_32 77
#define GDB_SIGNAL_33 45
#define GDB_SIGNAL_64 78
#define GDB_SIGNAL_UNKNOWN 143

struct debugger {
	struct observer observer;
	struct remote remote;
	const struct schedule_log *earlier;
	bool is_attached;
	bool is_interrupted;
};

/* The protocol has its own numbers. */
static int gdb_signal(int number)
{
	static const uint8_t numbers[32] = {
		[SIGHUP] = 1,	[SIGINT] = 2,	 [SIGQUIT] = 3,	 [SIGILL] = 4,	 [SIGTRAP] = 5,
		[SIGABRT] = 6,	[SIGFPE] = 8,	 [SIGKILL] = 9,	 [SIGBUS] = 10,	 [SIGSEGV] = 11,
		[SIGSYS] = 12,	[SIGPIPE] = 13,	 [SIGALRM] = 14, [SIGTERM] = 15, [SIGURG] = 16,
		[SIGSTOP] = 17, [SIGTSTP] = 18,	 [SIGCONT] = 19, [SIGCHLD] = 20, [SIGTTIN] = 21,
		[SIGTTOU] = 22, [SIGIO] = 23,	 [SIGXCPU] = 24, [SIGXFSZ] = 25, [SIGVTALRM] = 26,
		[SIGPROF] = 27, [SIGWINCH] = 28, [SIGUSR1] = 30, [SIGUSR2] = 31, [SIGPWR] = 32,
	};

	if (number < 32)
		return numbers[number] ?: GDB_SIGNAL_UNKNOWN;
	return number == 32   ? GDB_SIGNAL_32
	       : number == 64 ? GDB_SIGNAL_64
			      : GDB_SIGNAL_33 + number - 33;
}

/* A process may become other programs on its way to the one that failed. */
static bool is_debugged(const struct debugger *debugger, const struct thread *thread)
{
	return debugger->remote.fd >= 0 &&
	       thread->process_number == debugger->earlier->failed_process && thread->program &&
	       str_equal(thread->program->path, debugger->earlier->failed_program);
}

/* The first stop is not announced: gdb asks for it when it connects. */
static void stop(struct debugger *debugger, struct thread *thread, int signal_number,
		 const char *detail)
{
	struct remote *remote = &debugger->remote;

	remote->stopped = thread;
	str_replace(&remote->stop_reply,
		    xasprintf("T%02xthread:%x;%s", gdb_signal(signal_number), thread->tid, detail));
	if (debugger->is_attached)
		remote_send(remote, remote->stop_reply);
	debugger->is_attached = true;
	debugger->is_interrupted = false;

	remote_serve(remote);
}

/* While gdb steps one thread over a breakpoint, it is not prepared to hear of any other. */
static bool is_heard(const struct debugger *debugger, const struct thread *thread)
{
	return is_debugged(debugger, thread) &&
	       (debugger->remote.hears_all_threads || debugger->remote.stepping == thread->tid);
}

static bool has_hit_breakpoint(const struct thread *thread)
{
	const struct breakpoint *breakpoint =
		space_breakpoint(thread->space, cpu_get(&thread->registers, CPU_PC));

	return thread->is_past_breakpoint && breakpoint && (breakpoint->roles & ROLE_DEBUGGER);
}

static bool wants_attention(struct observer *self)
{
	struct debugger *debugger = (struct debugger *)self;

	if (debugger->is_attached && debugger->remote.fd >= 0 && !debugger->is_interrupted)
		debugger->is_interrupted = remote_is_interrupted(&debugger->remote);
	return debugger->is_interrupted;
}

/* A thread of the debugged process, if it has one left. */
static struct thread *any_debugged(const struct debugger *debugger)
{
	vec_foreach(thread, &debugger->remote.tracer->threads)
		if (is_debugged(debugger, *thread) && (*thread)->state < THREAD_DEAD)
			return *thread;
	return NULL;
}

/*
 * A breakpoint is reported here, after the scheduler has had its say at that place, and not when it
 * traps. So no other thread runs while gdb has it out of the code to step over it.
 */
static bool will_run(struct observer *self, struct thread *thread)
{
	struct debugger *debugger = (struct debugger *)self;
	struct remote *remote = &debugger->remote;
	bool is_shown = is_debugged(debugger, thread);

	if (is_shown && !debugger->is_attached)
		stop(debugger, thread, SIGTRAP, "");
	else if (is_heard(debugger, thread) && has_hit_breakpoint(thread))
		stop(debugger, thread, SIGTRAP, "swbreak:;");
	else if (wants_attention(self) && any_debugged(debugger))
		stop(debugger, is_shown ? thread : any_debugged(debugger), SIGINT, "");
	if (is_shown && thread->watchpoints_version != remote->watchpoints_version) {
		cpu_set_watchpoints(thread->tid, remote->watchpoints);
		thread->watchpoints_version = remote->watchpoints_version;
	}

	return is_shown && remote->stepping == thread->tid;
}

static void has_stepped(struct observer *self, struct thread *thread)
{
	struct debugger *debugger = (struct debugger *)self;

	if (is_debugged(debugger, thread) && debugger->remote.stepping == thread->tid)
		stop(debugger, thread, SIGTRAP, "");
}

static bool has_trapped(struct observer *self, struct thread *thread)
{
	struct debugger *debugger = (struct debugger *)self;
	int slot = thread->watchpoints_version ? cpu_take_watchpoint_hit(thread->tid) : -1;

	if (slot >= 0 && is_heard(debugger, thread)) {
		const struct watchpoint *watchpoint = &debugger->remote.watchpoints[slot];
		cleanup_free char *detail =
			xasprintf("%swatch:%" PRIx64 ";", watchpoint->on_read ? "a" : "",
				  watchpoint->address);

		stop(debugger, thread, SIGTRAP, detail);
	}
	return slot >= 0;
}

static void has_signal(struct observer *self, struct thread *thread)
{
	struct debugger *debugger = (struct debugger *)self;

	if (is_debugged(debugger, thread))
		stop(debugger, thread, thread->signal, "");
}

static void has_hung(struct observer *self)
{
	static const char note[] = "refail: the run hangs here.\n";
	struct debugger *debugger = (struct debugger *)self;
	struct thread *thread = any_debugged(debugger);
	cleanup_free char *hex = format_hex(note, strlen(note));
	cleanup_free char *output = xasprintf("O%s", hex);

	if (!thread)
		return;
	remote_send(&debugger->remote, output);
	stop(debugger, thread, SIGINT, "");
}

static void has_ended(struct observer *self, int process_number, int wait_status)
{
	struct debugger *debugger = (struct debugger *)self;

	if (process_number != debugger->earlier->failed_process || debugger->remote.fd < 0)
		return;
	cleanup_free char *reply = WIFSIGNALED(wait_status)
					   ? xasprintf("X%02x", gdb_signal(WTERMSIG(wait_status)))
					   : xasprintf("W%02x", WEXITSTATUS(wait_status));

	remote_send(&debugger->remote, reply);
	fd_close(&debugger->remote.fd);
}

struct observer *debugger_open(struct tracer *tracer, const struct schedule_log *earlier, int fd)
{
	struct debugger *debugger = xmalloc(sizeof(*debugger));

	*debugger = (struct debugger){
		.observer = { .will_run = will_run,
			      .has_stepped = has_stepped,
			      .has_trapped = has_trapped,
			      .has_signal = has_signal,
			      .wants_attention = wants_attention,
			      .has_hung = has_hung,
			      .has_ended = has_ended },
		.remote = { .tracer = tracer, .fd = fd },
		.earlier = earlier,
	};
	return &debugger->observer;
}
