/* The loop that serves a running test: its streams, its signals and its deadlines. */
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/process/tree.h"
#include "capture/session/run.h"

#define KILL_GRACE_SECONDS 1.0
/* After a stop pattern, the rest of the report may still come. */
#define STOP_QUIET_SECONDS 0.25
#define STOP_LATEST_SECONDS 2.0
#define LOG_POLL_SECONDS 0.05
#define LONGEST_STOP_LINE (16 * KIB)
/* After the test has ended, output of its stragglers is awaited this long. */
#define DRAIN_QUIET_MS 20
#define DRAIN_LATEST_SECONDS 0.25
/*
 * A test that exits closes its streams too, and our stderr must outlast that for the sake of
 * warnings. So a close is passed on only when the test has survived it by this long.
 */
#define CLOSE_GRACE_SECONDS 0.25
/* Of our own limit on CPU time. The rest is for passing the console on, which the test needs. */
#define CPU_SHARE_OF_LOG 0.6
#define LONG_CONSOLE (4 * MIB)
#define MOST_WATCHERS 8

enum {
	SLOT_SIGNALS,
	SLOT_STDOUT,
	SLOT_STDERR,
	SLOT_STDIN,
	SLOT_KEYBOARD,
	SLOT_WATCHERS
};

static void look_for_stop(struct run *run, struct buf *unfinished)
{
	const struct session *session = run->session;
	const char *line = buf_str(unfinished);
	const char *end = line + unfinished->length;

	run->last_output = clock_seconds();
	while (!run->stop_by && line < end) {
		const char *newline = memchr(line, '\n', (size_t)(end - line));
		size_t length = (size_t)((newline ? newline : end) - line);

		if (session->is_stop_line(session->stop_context, line,
					  length - (length > 0 && line[length - 1] == '\r')))
			run->stop_by = run->last_output + STOP_LATEST_SECONDS;
		if (!newline)
			break;
		line = newline + 1;
	}
	size_t kept = run->stop_by ? 0 : MIN_OF((size_t)(end - line), LONGEST_STOP_LINE);

	buf_drop_front(unfinished, unfinished->length - kept);
}

void supervise_hear(void *context, const char *bytes, size_t length)
{
	struct run *run = context;
	bool was_short = run->log.written < LONG_CONSOLE;

	if (run->cpu_for_log > 0 && !run->log.failure &&
	    (double)clock() / CLOCKS_PER_SEC > run->cpu_for_log)
		run->log.failure = ETIME;
	sink_write(&run->log, bytes, length);
	if (was_short && run->log.written >= LONG_CONSOLE && run->session->on_long_console)
		run->session->on_long_console(run->session->long_console_context);
	if (run->session->is_stop_line) {
		buf_add(&run->console_line, bytes, length);
		look_for_stop(run, &run->console_line);
	}
}

static void reap(struct run *run)
{
	struct rusage usage;
	int status;

	for (pid_t pid; (pid = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0;) {
		bool dealt_with = false;

		vec_foreach(watcher, &run->watchers)
			dealt_with = dealt_with || ((*watcher)->waited &&
						    (*watcher)->waited(*watcher, pid, status));
		if (!dealt_with && pid == run->child.pid && !WIFSTOPPED(status)) {
			run->has_ended = true;
			run->wait_status = status;
			run->usage = usage;
		}
	}
}

static void end_tree(struct run *run, enum ending why, int signal_number)
{
	if (run->imposed || run->has_ended)
		return;
	run->imposed = why;
	run->kill_at = clock_seconds() + KILL_GRACE_SECONDS;
	tree_signal(signal_number);
	tree_signal(SIGCONT);
}

static bool is_request_to_end(int number)
{
	return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT ||
	       number == SIGALRM;
}

/* The terminal signals the whole foreground group, so the test has those already. */
static bool test_has_it_too(const struct signalfd_siginfo *info)
{
	int number = (int)info->ssi_signo;

	if (info->ssi_code != SI_KERNEL)
		return false;
	if (number == SIGHUP)
		return getsid(0) != getpid();
	return number != SIGALRM && number != SIGVTALRM && number != SIGPROF;
}

/* A replay has a session of its own, and `trap 'kill 0' EXIT` is no request to end it. */
static bool comes_from_outside(const struct signalfd_siginfo *info)
{
	return info->ssi_pid == 0 || getsid((pid_t)info->ssi_pid) != getpid();
}

static void handle_signal(struct run *run, const struct signalfd_siginfo *info)
{
	int number = (int)info->ssi_signo;

	/* Our own writes raise SIGPIPE and SIGXFSZ. */
	if (number == SIGCHLD || (pid_t)info->ssi_pid == getpid())
		return;
	if (number == SIGWINCH)
		output_resize(&run->output);
	if (is_request_to_end(number))
		run->interrupted_by = number;
	if (number == SIGTERM && !run->has_ended && !tree_contains((pid_t)info->ssi_pid))
		run->was_terminated = !run->session->is_replay;
	if (run->session->is_replay && is_request_to_end(number) && comes_from_outside(info))
		run->session->was_called_off = true;
	if (run->session->was_called_off && !run->has_ended)
		tree_signal(SIGKILL);
	else if (!run->has_ended && !test_has_it_too(info))
		kill(run->child.pid, number);
}

static void read_signals(struct run *run)
{
	struct signalfd_siginfo infos[16];
	ssize_t got = fd_read(run->signal_fd, infos, sizeof(infos));

	for (ssize_t i = 0; i < got / (ssize_t)sizeof(infos[0]); i++)
		handle_signal(run, &infos[i]);
	reap(run);
}

/* Waits for any event and serves it. Returns whether there was one. */
static bool serve(struct run *run, int timeout_ms)
{
	struct pollfd fds[SLOT_WATCHERS + MOST_WATCHERS] = {
		[SLOT_SIGNALS] = { .fd = run->signal_fd, .events = POLLIN },
		[SLOT_STDOUT] = channel_wants(&run->output.channels[0]),
		[SLOT_STDERR] = channel_wants(&run->output.channels[1]),
		[SLOT_STDIN] =
			run->has_ended ? (struct pollfd){ .fd = -1 } : input_wants(&run->input),
		[SLOT_KEYBOARD] = { .fd = run->keyboard.ours, .events = POLLIN },
	};
	size_t watchers = MIN_OF(run->watchers.count, MOST_WATCHERS);

	for (size_t i = 0; i < watchers; i++)
		fds[SLOT_WATCHERS + i] =
			(struct pollfd){ .fd = run->watchers.items[i]->fd, .events = POLLIN };
	if (poll(fds, SLOT_WATCHERS + watchers, timeout_ms) <= 0)
		return false;

	for (size_t i = 0; i < watchers; i++)
		if (fds[SLOT_WATCHERS + i].revents)
			run->watchers.items[i]->ready(run->watchers.items[i],
						      fds[SLOT_WATCHERS + i].revents);
	for (size_t i = 0; i < 2; i++)
		if (fds[SLOT_STDOUT + i].revents)
			channel_serve(&run->output, &run->output.channels[i]);
	if (fds[SLOT_STDIN].revents)
		input_serve(&run->input, fds[SLOT_STDIN].revents);
	if (fds[SLOT_KEYBOARD].revents)
		keyboard_serve(&run->keyboard);
	if (fds[SLOT_SIGNALS].revents)
		read_signals(run);
	if (run->output.file_limit_met && !run->has_ended)
		kill(run->child.pid, SIGXFSZ);
	run->output.file_limit_met = false;
	return true;
}

static void time_out(struct run *run)
{
	vec_foreach(watcher, &run->watchers)
		if ((*watcher)->timed_out)
			(*watcher)->timed_out(*watcher);
	end_tree(run, ENDING_TIMEOUT,
		 run->session->timeout_signal ? run->session->timeout_signal : SIGTERM);
	reap(run);
}

/* Whether `deadline` has come. If not, it brings `next` forward to it. */
static bool is_due(double deadline, double now, double *next)
{
	if (deadline > now)
		*next = MIN_OF(*next, deadline);
	return deadline > 0 && deadline <= now;
}

static void pass_on_closes(struct run *run, double now, double *next)
{
	if (!run->close_at && (output_was_closed(&run->output) || input_was_closed(&run->input)))
		run->close_at = now + CLOSE_GRACE_SECONDS;
	if (!is_due(run->close_at, now, next))
		return;
	run->close_at = 0;
	reap(run);
	if (run->has_ended)
		return;
	output_pass_on_close(&run->output);
	input_pass_on_close(&run->input);
}

/* Does what is due, and returns the time until the next thing is. */
static int keep_deadlines(struct run *run)
{
	double now = clock_seconds();
	double next = now + RECORD_HEARTBEAT_SECONDS;

	if (is_due(run->next_heartbeat, now, &next)) {
		futimens(run->log.fd, NULL);
		run->next_heartbeat = now + RECORD_HEARTBEAT_SECONDS;
	}
	if (is_due(run->next_sample, now, &next)) {
		process_files_sample(&run->session->snapshot->sampled, run->session->record,
				     run->child.pid);
		run->next_sample = run->started + process_files_next_due(now - run->started);
		next = MIN_OF(next, run->next_sample);
	}
	if (run->session->is_stop_line && log_files_any(&run->log_files)) {
		log_files_discover(&run->log_files);
		vec_foreach(log, &run->log_files)
			while (!run->stop_by && log_file_follow(log, &run->file_line))
				look_for_stop(run, &run->file_line);
		next = MIN_OF(next, now + LOG_POLL_SECONDS);
	}
	if (run->stop_by &&
	    is_due(MIN_OF(run->stop_by, run->last_output + STOP_QUIET_SECONDS), now, &next))
		end_tree(run, ENDING_STOPPED, SIGTERM);
	if (!run->imposed && !run->stop_by && is_due(run->timeout_at, now, &next))
		time_out(run);
	pass_on_closes(run, now, &next);
	if (is_due(run->kill_at, now, &next)) {
		tree_signal(SIGKILL);
		run->kill_at = now + KILL_GRACE_SECONDS;
	}
	return run->has_ended ? 0 : (int)((next - now) * 1000) + 1;
}

static bool has_children(void)
{
	siginfo_t info;

	return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

/* A dying process can still fork, so this repeats until none is left. */
static void kill_leftovers(struct run *run)
{
	double give_up = clock_seconds() + 5 * KILL_GRACE_SECONDS;

	while (has_children() && tree_signal(SIGKILL) > 0 && clock_seconds() < give_up)
		serve(run, 10);
	reap(run);
}

/*
 * What the test wrote is passed on however slow the reader is, unless the run was cut short. But a
 * daemon may hold the console for ever, so its end of file is awaited only briefly.
 */
static void drain(struct run *run)
{
	const struct channel *channels = run->output.channels;
	double latest = clock_seconds() + DRAIN_LATEST_SECONDS;
	uint64_t owed = run->log.written + 2 * MIB; /* all that the pipes can hold */

	while (channel_wants(&channels[0]).fd >= 0 || channel_wants(&channels[1]).fd >= 0) {
		bool is_blocked = channels[0].sent < channels[0].filled ||
				  channels[1].sent < channels[1].filled;
		bool is_late = clock_seconds() > latest;

		if (is_blocked) {
			if (!serve(run, (int)(KILL_GRACE_SECONDS * 1000)) &&
			    (run->imposed || run->interrupted_by))
				return;
		} else if ((is_late && run->log.written > owed) ||
			   !serve(run, is_late ? 0 : DRAIN_QUIET_MS)) {
			return;
		}
	}
}

void supervise(struct run *run)
{
	run->next_heartbeat = run->started + RECORD_HEARTBEAT_SECONDS;
	run->cpu_for_log = CPU_SHARE_OF_LOG * run->session->cpu_limit;
	run->timeout_at = run->session->timeout > 0 ? run->started + run->session->timeout : 0;
	while (!run->has_ended)
		serve(run, keep_deadlines(run));
	run->session->record->duration = clock_seconds() - run->started;

	drain(run);
	if (run->imposed || run->session->is_replay)
		kill_leftovers(run);
}
