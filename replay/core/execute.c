#include "replay/core/execute.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "analyze/logs/rules/stop.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/keep/program.h"
#include "capture/process/launch.h"
#include "capture/session/session.h"
#include "replay/core/interactive.h"
#include "replay/core/placeholder_fds.h"
#include "replay/core/remote_gdb.h"
#include "replay/machine/restore.h"
#include "replay/machine/watcher.h"
#include "replay/pin/watcher.h"
#include "replay/sandbox/watch/guard.h"

/* Shared with the supervisor. */
struct report {
	bool entered;
	bool finished;
	struct error error;
};

static void make_real(const struct execution *execution, const struct strv *recorded,
		      struct strv *real)
{
	secrets_reveal_all(execution->secrets, recorded, real);
	vec_foreach(word, real)
		str_replace(word, sandbox_translate(execution->sandbox, *word));
}

static bool is_kept(const struct record *record, const struct digest *digest)
{
	vec_foreach(entry, &record->manifest)
		if (entry_is_kept_file(entry) && entry->needed &&
		    digest_equal(&entry->digest, digest))
			return true;
	return false;
}

/*
 * The path to give exec. PATH is not searched again while the record knows the program, since a
 * newcomer of the same name may stand earlier in it.
 */
static char *locate_program(const struct execution *execution, struct record *record,
			    const struct strv *argv, const struct strv *env)
{
	cleanup_free char *cwd = path_resolve(".");
	bool is_known = record->program.path;
	struct program found = { .path = is_known ? sandbox_translate(execution->sandbox,
								      record->program.path)
						  : program_find(argv->items[0], env, cwd) };

	/* Staging has checked a kept program's digest already. */
	if (!is_known || changes_alter_files(execution->request->changes) ||
	    !is_kept(record, &record->program.digest) || access(found.path, F_OK) < 0) {
		program_identify(&found);
		record->program.digest = found.digest;
		str_replace(&record->program.build_id, found.build_id);
	}
	if (!is_known && !execution->sandbox->is_plain)
		record->program.path = xstrdup_or_null(found.path);
	if (strchr(argv->items[0], '/'))
		str_replace(&found.path, xstrdup(argv->items[0]));
	return found.path;
}

static void put_prefix(const struct strv *prefix, struct strv *argv, char **program)
{
	if (prefix->count == 0 || !*program)
		return;
	str_replace(&argv->items[0], take_ptr(*program));
	for (size_t i = 0; i < prefix->count; i++)
		strv_insert(argv, i, prefix->items[i]);
	*program = xstrdup(prefix->items[0]);
}

/* The night's make has gone, and a make that is told of its jobserver would wait for it. */
static void drop_jobserver(struct strv *env)
{
	vec_foreach(entry, env) {
		char *at = strstr(*entry, "FLAGS=");

		while (at && (at = strstr(at, "--jobserver-"))) {
			const char *rest = at + strcspn(at, " ");

			memmove(at, rest, strlen(rest) + 1);
		}
	}
}

struct watching {
	const struct sandbox *sandbox;
	bool sees_calls; /* the test's system calls come to the listener */
	struct pinned_run pinned;
};

static void add_watchers(const void *context, struct watchers *watchers, struct listener *listener)
{
	const struct watching *watching = context;
	struct record *record = watching->pinned.record;

	guard_add(watchers, listener, watching->sandbox, record);
	if (pin_is_set(&record->pin))
		pin_watcher_add(watchers, listener, &watching->pinned);
	machine_watcher_add(watchers, watching->sees_calls ? listener : NULL, record);
}

static int hold_session(const struct execution *execution, struct session session, int debugger_fd,
			struct error *err)
{
	struct record *record = session.record;
	const struct watching watching = { .sandbox = execution->sandbox,
					   .sees_calls = !execution->request->changes->unwatched,
					   .pinned = { .record = record,
						       .wants_stacks = execution->want_stacks,
						       .debugger_fd = debugger_fd } };
	cleanup_snapshot struct snapshot snapshot = { .record = record,
						      .secrets = execution->secrets };
	cleanup_patterns struct patterns stop = { 0 };
	int r = patterns_compile(&stop, &record->settings.stop_patterns, err);

	session.snapshot = watching.sees_calls ? &snapshot : NULL;
	session.is_stop_line = stop.count > 0 ? is_stop_line : NULL;
	session.stop_context = &stop;
	session.add_watcher = add_watchers;
	session.watcher_context = &watching;
	if (r == 0)
		r = session_run(&session, err);
	placeholder_fds_note_use(record);
	if (r == 0 && session.was_called_off)
		return error_say(err, EINTR, "the replay was interrupted from outside");
	if (r == 0 && pin_is_set(&record->pin) && record->outcome.status == STATUS_NOT_SET_UP &&
	    session.failure.code)
		return error_say(err, session.failure.code, "%s", session.failure.message);
	const char *loss = record->log_cut_short;

	/* The lost part may hold the failure, so any verdict could be false. */
	if (r == 0 && loss)
		return error_say(
			err, EIO,
			"cannot write the replay's log: %s; make room, or replay elsewhere", loss);
	if (r == 0 && session.snapshot) {
		cleanup_free char *path = record_path(record, RECORD_TRACE);

		r = manifest_write(&snapshot.touched, path, err);
	}
	return r < 0 ? r : record_publish(record, err);
}

/* The supervisor only reads the manifest, which can be large. */
static void copy_but_manifest(struct record *to, const struct record *from)
{
	struct record bare = *from;

	bare.manifest = (struct manifest){ 0 };
	record_copy(to, &bare);
	to->manifest = from->manifest;
}

static void release_own_parts(struct record *record)
{
	record->manifest = (struct manifest){ 0 };
	record_release(record);
}

static int supervise(const struct execution *execution, struct report *report)
{
	const struct replay_request *request = execution->request;
	cleanup_fd int out = open(execution->sandbox->out, O_PATH | O_DIRECTORY | O_CLOEXEC);
	cleanup(release_own_parts) struct record record = { 0 };
	cleanup_strv struct strv argv = { 0 };
	cleanup_strv struct strv env = { 0 };
	cleanup_strv struct strv logs = { 0 };
	int r = sandbox_enter(execution->sandbox, &report->error);

	if (r < 0)
		return r;
	report->entered = true;
	bool is_remote =
		request->interactive == INTERACTIVE_DEBUGGER && pin_is_set(&execution->record->pin);
	int debugger_fd = -1;

	r = is_remote ? remote_gdb_fork(execution->record, &debugger_fd, &report->error) : 0;
	if (is_remote && debugger_fd < 0)
		return report->error.code ? error_result(report->error.code) : r;
	copy_but_manifest(&record, execution->record);
	machine_enter(&record, execution->sandbox->is_plain ? MACHINE_SHARED
			       : request->interactive	    ? MACHINE_INTERACTIVE
							    : MACHINE_PRIVATE);
	str_replace(&record.dir, xasprintf("/proc/self/fd/%d", out));
	placeholder_fds_restore_files(&record, execution->sandbox);
	make_real(execution, &record.argv, &argv);
	make_real(execution, &record.env, &env);
	make_real(execution, &record.settings.logs, &logs);
	drop_jobserver(&env);
	sandbox_adjust_env(execution->sandbox, &env);
	cleanup_free char *program = locate_program(execution, &record, &argv, &env);

	put_prefix(&request->changes->under, &argv, &program);
	struct session session = {
		.record = &record,
		.program = program,
		.argv = &argv,
		.env = &env,
		.conditions = record.conditions,
		.secrets = execution->secrets,
		.logs = &logs,
		.timeout = execution->timeout,
		.timeout_signal = execution->timeout_signal,
		.is_replay = true,
		.echo = request->echo || is_remote,
		.want_stacks = execution->want_stacks && !pin_is_set(&record.pin),
	};

	if (request->interactive && !is_remote)
		return interactive_run(request->interactive, &session, &report->error);
	/* The test must not reach the caller's terminal, nor the caller with `kill 0`. */
	setsid();
	return hold_session(execution, session, debugger_fd, &report->error);
}

static _Noreturn void become_supervisor(const struct execution *execution, struct report *report,
					pid_t parent)
{
	sigset_t requests;

	/* Held back until the session can act on them: then it ends the test's whole tree. */
	sigemptyset(&requests);
	sigaddset(&requests, SIGTERM);
	sigaddset(&requests, SIGINT);
	sigprocmask(SIG_BLOCK, &requests, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	placeholder_fds_place(execution->record);
	if (getppid() == parent && !interrupt_pending())
		report->finished = supervise(execution, report) == 0;
	_exit(0);
}

static void wait_for(pid_t supervisor, bool is_interactive, int *ret_status)
{
	sigset_t events;
	sigset_t before;

	sigemptyset(&events);
	sigaddset(&events, SIGCHLD);
	sigprocmask(SIG_BLOCK, &events, &before);
	while (waitpid(supervisor, ret_status, WNOHANG) == 0) {
		/* In a shell or a debugger, Ctrl-C is theirs. */
		if (interrupt_pending() && !(is_interactive && interrupt_pending() == SIGINT))
			kill(supervisor, SIGTERM);
		sigtimedwait(&events, NULL, &(struct timespec){ .tv_nsec = 200000000 });
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
}

int execution_run(struct execution *execution, struct error *err)
{
	struct report *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	bool is_interactive = execution->request->interactive;
	pid_t parent = getpid();
	int status = 0;

	if (shared == MAP_FAILED)
		return error_set(err, errno, "cannot start the replay");
	signal(SIGCHLD, SIG_DFL);
	fflush(NULL);
	pid_t supervisor = fork();

	if (supervisor == 0)
		become_supervisor(execution, shared, parent);
	if (supervisor < 0)
		error_set(&shared->error, errno, "cannot start the replay");
	else
		wait_for(supervisor, is_interactive, &status);
	struct report report = *shared;

	munmap(shared, sizeof(*shared));
	if (interrupt_pending() && !is_interactive)
		return error_say(err, EINTR, "interrupted");
	if (report.finished)
		return 0;
	execution->was_refused = supervisor > 0 && report.error.code && !report.entered;
	if (report.error.code)
		return error_say(err, report.error.code, "%s", report.error.message);
	return error_say(err, ECHILD, "the replay's supervisor ended early, with status %d",
			 outcome_from_wait_status(status).status);
}
