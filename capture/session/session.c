#include "capture/session/session.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "capture/console/descriptors.h"
#include "capture/inject/injector.h"
#include "capture/keep/origin.h"
#include "capture/session/run.h"
#include "capture/stacks/stacks.h"
#include "capture/trace/tracer.h"

/* Tracing, fault injection and stacks each join the run here. */
static int add_watchers(struct run *run, struct error *err)
{
	const struct session *session = run->session;
	struct record *record = session->record;
	bool traces = session->snapshot && (session->is_replay || record->settings.trace);
	bool injects = record->settings.inject.count > 0;

	if (!traces && !injects && !session->want_stacks && session->timeout <= 0 &&
	    !session->add_watcher)
		return 0;
	struct listener *listener = listener_add(&run->watchers, record);

	/* The tracer comes first, so that it also hears of a call that is then failed. */
	if (traces)
		tracer_add(&run->watchers, listener, record, session->snapshot);
	int r = injector_add(&run->watchers, listener, record, err);

	if (session->add_watcher)
		session->add_watcher(session->watcher_context, &run->watchers, listener);
	stacks_add(&run->watchers, listener, record, session->want_stacks);
	return r;
}

/* Stop signals act on us as on the rest of the group, and our own faults must stay fatal. */
static int catch_signals(struct run *run, struct error *err)
{
	static const int left_alone[] = { SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT };
	sigset_t signals;

	sigfillset(&signals);
	array_foreach(number, left_alone)
		sigdelset(&signals, *number);
	/* While SIGCHLD is ignored, children vanish without a status. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	run->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return run->signal_fd < 0 ? error_set(err, errno, "cannot watch for signals") : 0;
}

static int open_streams(struct run *run, struct error *err)
{
	const struct session *session = run->session;
	int echo = session->echo ? STDERR_FILENO : -1;
	int destinations[] = { session->is_replay ? echo : STDOUT_FILENO,
			       session->is_replay ? echo : STDERR_FILENO };
	int r = output_open(&run->output, session->record->conditions, destinations, err);

	run->output.is_echo = session->is_replay;
	run->output.heard = supervise_hear;
	run->output.context = run;
	if (r < 0)
		return r;
	if (!session->is_replay) {
		descriptors_note(session->record);
		return input_open_own(&run->input, session->record, session->secrets, err);
	}
	r = keyboard_open(&run->keyboard, session->record, err);
	return r < 0 ? r
		     : input_open_recorded(&run->input, session->record, session->secrets,
					   run->keyboard.theirs, err);
}

static int begin_record(struct run *run, const char *cwd, struct error *err)
{
	struct session *session = run->session;
	struct record *record = session->record;
	cleanup_free char *path = record_path(record, RECORD_LOG);
	int r = sink_open(&run->log, path, session->secrets, err);

	if (r < 0)
		return r;
	flock(run->log.fd, LOCK_EX | LOCK_NB);
	log_files_open(&run->log_files, session->logs, cwd);
	if (session->snapshot && !session->is_replay) {
		snapshot_take(session->snapshot);
		snapshot_save(session->snapshot);
	}
	timeline_mark_start(record, run->log.fd);
	record->state = RECORD_RUNNING;
	record->outcome = (struct outcome){ 0 };
	return record_publish(record, err);
}

static int start_watchers(struct run *run, struct error *err)
{
	vec_foreach(watcher, &run->watchers) {
		int r = (*watcher)->started ? (*watcher)->started(*watcher, run->child.pid, err)
					    : 0;

		if (r < 0) {
			kill(run->child.pid, SIGKILL);
			waitpid(run->child.pid, NULL, __WALL);
			return r;
		}
	}
	return 0;
}

static int start_test(struct run *run, struct error *err)
{
	struct session *session = run->session;
	cleanup_strv struct strv env = { 0 };
	struct launch launch = {
		.program = session->program,
		.argv = session->argv,
		.env = run->watchers.count > 0 ? &env : session->env,
		.conditions = session->conditions,
		.fds = { run->input.child_fd, run->output.child_fds[0], run->output.child_fds[1] },
		.watchers = &run->watchers,
	};
	int r = 0;

	if (run->watchers.count > 0)
		strv_extend(&env, session->env);
	vec_foreach(watcher, &run->watchers)
		r = r == 0 && (*watcher)->prepare ? (*watcher)->prepare(*watcher, &env, err) : r;
	/* Orphans must stay within reach wherever the whole tree may have to be ended. */
	if (session->is_replay || session->timeout > 0 || session->is_stop_line)
		prctl(PR_SET_CHILD_SUBREAPER, 1);

	run->started = clock_seconds();
	if (session->snapshot && !session->is_replay && !session->record->settings.trace &&
	    session->record->settings.keep != KEEP_NEVER)
		run->next_sample = run->started + process_files_next_due(0);
	if (r == 0)
		r = launch_start(&launch, &run->child, err);
	output_hand_over(&run->output);
	input_hand_over(&run->input);
	return r < 0 ? r : start_watchers(run, err);
}

static struct outcome outcome_of(const struct run *run)
{
	struct outcome outcome = outcome_from_wait_status(run->wait_status);

	if (run->imposed)
		return (struct outcome){ .ending = run->imposed,
					 .status = run->imposed == ENDING_TIMEOUT ? STATUS_TIMEOUT
										  : 0 };
	if (run->child.failure->code)
		outcome.ending = ENDING_NOT_STARTED;
	outcome.interrupted_by = run->interrupted_by;
	outcome.was_terminated = run->was_terminated;
	return outcome;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void end_record(struct run *run, const char *cwd)
{
	struct session *session = run->session;
	struct record *record = session->record;

	record->state = RECORD_ENDED;
	record->pid = run->child.pid;
	record->outcome = outcome_of(run);
	record->usage = (struct resource_usage){ .is_present = true,
						 .user_seconds = seconds_of(run->usage.ru_utime),
						 .system_seconds = seconds_of(run->usage.ru_stime),
						 .max_rss_kib = run->usage.ru_maxrss,
						 .waits = run->usage.ru_nvcsw,
						 .preemptions = run->usage.ru_nivcsw };
	if (record->outcome.ending == ENDING_NOT_STARTED) {
		session->failure = *run->child.failure;
		sink_write(&run->log, session->failure.message, strlen(session->failure.message));
		sink_write(&run->log, "\n", 1);
	}
	vec_foreach(watcher, &run->watchers)
		if ((*watcher)->finish)
			(*watcher)->finish(*watcher);
	input_finish(&run->input, record);
	keyboard_finish(&run->keyboard, record);
	if (!session->is_replay)
		descriptors_note_use(record);
	log_files_collect(&run->log_files, record, session->secrets);
	sanitizer_logs_collect(session->env, cwd, record->pid, record, session->secrets);
	sink_flush(&run->log);
	timeline_mark_end(record, run->log.fd);

	/* The lock that says "live" lasts until this process ends, so that nobody else seals it. */
	if (!session->is_replay)
		session->lock_fd = fcntl(run->log.fd, F_DUPFD_CLOEXEC, 3);
	if (sink_close(&run->log) < 0)
		record_note_cut_log(record, RECORD_LOG, run->log.failure);
	else if (run->output.failure)
		record_note_cut_log(record, RECORD_LOG, run->output.failure);
	if (!session->is_replay && !run->imposed)
		output_leave_relay(&run->output);
}

static void run_release(struct run *run)
{
	vec_foreach(watcher, &run->watchers)
		if ((*watcher)->destroy)
			(*watcher)->destroy(*watcher);
	vec_release(&run->watchers);
	child_release(&run->child);
	input_close(&run->input);
	keyboard_close(&run->keyboard);
	output_close(&run->output);
	sink_close(&run->log);
	log_files_release(&run->log_files);
	fd_close(&run->signal_fd);
	buf_release(&run->console_line);
	buf_release(&run->file_line);
}

int session_run(struct session *session, struct error *err)
{
	cleanup(run_release) struct run run = {
		.session = session,
		.signal_fd = -1,
		.log.fd = -1,
		.input = INPUT_CLOSED,
		.keyboard = KEYBOARD_CLOSED,
		.output = OUTPUT_CLOSED,
	};
	cleanup_free char *cwd = getcwd(NULL, 0);
	int r = cwd ? catch_signals(&run, err)
		    : error_set(err, errno, "cannot find the working directory");

	/* First, so that the folder is known for a record however early we are killed. */
	if (r == 0)
		r = record_write_command(session->record, err);
	if (r == 0)
		r = open_streams(&run, err);
	if (r == 0)
		r = begin_record(&run, cwd, err);
	if (r == 0)
		r = add_watchers(&run, err);
	if (r == 0)
		r = start_test(&run, err);
	if (r < 0)
		return r;
	session->pid = run.child.pid;
	session->run = &run;
	if (!session->is_replay)
		descriptors_hand_over(session->record);
	supervise(&run);
	end_record(&run, cwd);
	session->run = NULL;
	return 0;
}

struct outcome session_salvage(const struct session *session)
{
	struct run *run = session->run;

	if (!run)
		return session->record->outcome;
	run->output.heard = NULL;
	run->input.truncated = true;
	run->log_files = (struct log_files){ 0 };
	run->next_sample = 0;
	if (!run->has_ended)
		supervise(run);
	return outcome_of(run);
}
