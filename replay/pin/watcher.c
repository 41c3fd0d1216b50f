#include "replay/pin/watcher.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/compat.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "capture/machine/machine.h"
#include "capture/process/launch.h"
#include "capture/process/tree.h"
#include "capture/stacks/deaths.h"
#include "capture/stacks/dump.h"
#include "replay/pin/debugger/debugger.h"
#include "replay/pin/engine/scheduler.h"
#include "replay/pin/engine/tracee.h"

#define LOG_LIMIT (64 * MIB)
#define QUERY_PERSONALITY 0xffffffffUL

struct pin_watcher {
	struct watcher watcher;
	struct pinned_run run;
	const struct listener *listener;
	int log_fd;
	int socket; /* between the tracer and the test, until the test is seized */
	int cpu;    /* the one that both run on: a stop then needs no other CPU to wake */
};

/* What the test was given, before it gives that up for the scheduler. */
struct greeting {
	cpu_set_t affinity;
	bool was_randomized;
	bool is_randomized;
};

static void move_to_cpu(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(MAX_OF(cpu, 0), &only);
	sched_setaffinity(0, sizeof(only), &only);
}

static int prepare(struct watcher *self, struct strv *env, struct error *err)
{
	struct pin_watcher *watcher = (struct pin_watcher *)self;
	int version = watcher->run.record->pin.schedule.version;

	(void)env;
	if (version != SCHEDULER_VERSION)
		return error_say(
			err, EPROTO,
			"it was pinned by version %d of the scheduler, and this is version "
			"%d; run refail pin on it again",
			version, SCHEDULER_VERSION);
	watcher->log_fd = memfd_create("refail-schedule-log", MFD_CLOEXEC);
	return watcher->log_fd < 0 ? error_set(err, errno, "cannot create a file in memory")
				   : cpu_load(err);
}

/* Held open here, a pipe of the test's would never reach its end. */
static void close_others(const int *kept, size_t count)
{
	cleanup_strv struct strv names = { 0 };
	long fd;

	dir_list("/proc/self/fd", SIZE_MAX, &names, NULL);
	strv_foreach(name, &names) {
		bool is_kept = !parse_long(name, &fd) || fd <= STDERR_FILENO;

		for (size_t i = 0; i < count; i++)
			is_kept = is_kept || fd == kept[i];
		if (!is_kept)
			close((int)fd);
	}
}

static void see_signal(void *deaths, pid_t tid, int number)
{
	deaths_see_signal(deaths, tid, number);
}

static void write_log(const struct pin_watcher *watcher, const struct tracer *tracer)
{
	cleanup_json json_t *json = fields_to_json(&schedule_log_type, &tracer->log);
	cleanup_free char *text = json_format(json, JSON_COMPACT);

	fd_write_all(watcher->log_fd, text, strlen(text));
}

static _Noreturn void end_as(int wait_status)
{
	if (WIFSIGNALED(wait_status))
		die_by_signal(WTERMSIG(wait_status));
	_exit(WEXITSTATUS(wait_status));
}

static _Noreturn void trace(struct pin_watcher *watcher, struct tracer *tracer,
			    const int streams[3])
{
	const struct pinned_run *run = &watcher->run;
	struct deaths deaths = { .record = run->record, .root = tracer->root };
	int folder = open(run->record->dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	const int kept[] = { watcher->log_fd, watcher->socket, folder, run->debugger_fd };
	struct greeting greeting;
	bool no_new_privs;

	str_replace(&run->record->dir, xasprintf("/proc/self/fd/%d", folder));
	tracee_prepare(streams);
	close_others(kept, ARRAY_SIZE(kept));
	/* The tracer holds a descriptor for each process of the test. */
	fd_raise_limit();
	move_to_cpu(watcher->cpu);
	/* Without a greeting the test could not be set up, and has said why itself. */
	if (fd_read(watcher->socket, &greeting, sizeof(greeting)) != sizeof(greeting))
		_exit(STATUS_NOT_SET_UP);
	tracee_note_listener(filter_receive(watcher->socket, &no_new_privs, NULL));
	if (tracee_seize(tracer->root, tracer->refusal) < 0)
		_exit(STATUS_NOT_SET_UP);
	fd_close(&watcher->socket);
	tracer->varies_layout = greeting.was_randomized && !greeting.is_randomized;
	if (greeting.is_randomized)
		tracer_note_loose(tracer, LOOSE_LAYOUT);
	tracer->see_signal = run->wants_stacks ? see_signal : NULL;
	tracer->signal_context = &deaths;
	if (run->debugger_fd >= 0)
		tracer->observer = debugger_open(tracer, &run->record->pin.log, run->debugger_fd);
	scheduler_run(tracer, &greeting.affinity);
	if (tracer->log.has_hung) {
		dump_hang(run->record);
		tree_signal(SIGKILL);
	}
	write_log(watcher, tracer);
	if (tracer->refusal->code)
		_exit(STATUS_NOT_SET_UP);
	end_as(tracer->wait_status);
}

static int interpose(struct watcher *self, const int streams[3], struct error *err)
{
	struct pin_watcher *watcher = (struct pin_watcher *)self;
	const struct schedule *schedule = &watcher->run.record->pin.schedule;
	struct tracer tracer = { .schedule = schedule, .refusal = err };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set(err, errno, "cannot create a socket");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* When an orphan is reaped must not depend on the supervisor's timing. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	watcher->cpu = sched_getcpu();
	tracer.can_choose_pid = machine_reserve_pid();
	tracer.root = fork();
	if (tracer.root < 0)
		return error_set(err, errno, "cannot start a process");
	watcher->socket = ends[tracer.root > 0];
	close(ends[tracer.root == 0]);
	if (tracer.root > 0)
		trace(watcher, &tracer, streams);
	return 0;
}

static int in_child(struct watcher *self, struct error *err)
{
	struct pin_watcher *watcher = (struct pin_watcher *)self;
	unsigned long persona = (unsigned long)personality(QUERY_PERSONALITY);
	struct greeting greeting = { .was_randomized = !(persona & ADDR_NO_RANDOMIZE) };
	char byte;

	(void)err;
	sched_getaffinity(0, sizeof(greeting.affinity), &greeting.affinity);
	move_to_cpu(watcher->cpu);
	greeting.is_randomized =
		greeting.was_randomized && personality(persona | ADDR_NO_RANDOMIZE) < 0;
	pid_t tracer = getppid();

	fd_write_all(watcher->socket, &greeting, sizeof(greeting));
	listener_send_copy(watcher->listener, watcher->socket);
	fd_read(watcher->socket, &byte, 1);
	/* The socket also closes when a tracer that was refused exits. */
	if (getppid() != tracer || err->code)
		_exit(STATUS_NOT_SET_UP);
	return 0;
}

static void finish(struct watcher *self)
{
	struct pin_watcher *watcher = (struct pin_watcher *)self;
	cleanup_buf struct buf text = { 0 };

	lseek(watcher->log_fd, 0, SEEK_SET);
	fd_read_all(watcher->log_fd, LOG_LIMIT, &text);
	cleanup_json json_t *json = json_loadb(buf_str(&text), text.length, 0, NULL);

	struct schedule_log *log = &watcher->run.record->pin.log;

	schedule_log_release(log);
	fields_from_json(&schedule_log_type, json, log);
	watcher->run.record->pid = log->first_pid ?: watcher->run.record->pid;
	if (log->has_hung)
		watcher->run.record->outcome =
			(struct outcome){ .ending = ENDING_TIMEOUT, .status = STATUS_TIMEOUT };
}

static void destroy(struct watcher *self)
{
	fd_close(&((struct pin_watcher *)self)->log_fd);
	free(self);
}

void pin_watcher_add(struct watchers *watchers, const struct listener *listener,
		     const struct pinned_run *run)
{
	struct pin_watcher *watcher = xmalloc(sizeof(*watcher));

	*watcher = (struct pin_watcher){ .watcher = { .prepare = prepare,
						      .interpose = interpose,
						      .in_child = in_child,
						      .finish = finish,
						      .destroy = destroy,
						      .fd = -1 },
					 .run = *run,
					 .listener = listener,
					 .log_fd = -1,
					 .socket = -1 };
	vec_push(watchers, &watcher->watcher);
}
