#include "base/tool.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/file.h"
#include "base/interrupt.h"

#define POLL_MS 100

/* Leads a tool's process group, and kills that group when the pipe from us closes. */
struct guard {
	pid_t pid; /* 0 if there is none */
	int lifeline;
};

static int guard_start(struct guard *guard)
{
	int ends[2];
	sigset_t all, before;
	char byte;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -errno;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	pid_t pid = fork();
	int r = pid < 0 ? -errno : 0;

	if (pid == 0) {
		close(ends[1]);
		if (setpgid(0, 0) == 0 && fd_read(ends[0], &byte, 1) == 0)
			kill(0, SIGKILL);
		_exit(EXIT_FAILURE);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(ends[0]);
	*guard = (struct guard){ MAX_OF(pid, 0), ends[1] };
	/* Here too, since the tool may want to join the group before the guard has run. */
	if (pid > 0)
		setpgid(pid, pid);
	return r;
}

/* A server that the tool has started, as a compiler cache does, stays. */
static void guard_dismiss(struct guard *guard)
{
	if (guard->pid > 0 && kill(guard->pid, SIGKILL) == 0)
		TEMP_FAILURE_RETRY(waitpid(guard->pid, NULL, 0));
	fd_close(&guard->lifeline);
}

/* Returns only on failure, with errno set. `group` is 0 for a new one. */
static void become_tool(const struct tool *tool, pid_t group, int output, int errors)
{
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	sigset_t none;

	if (nothing < 0 || setpgid(0, group) < 0 || dup2(nothing, STDIN_FILENO) < 0 ||
	    dup2(output, STDOUT_FILENO) < 0 || dup2(errors, STDERR_FILENO) < 0 ||
	    (tool->cwd && chdir(tool->cwd) < 0))
		return;
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execvpe(tool->argv[0], (char *const *)tool->argv, tool->env ? tool->env : environ);
}

/* The child shares our memory until it execs, which is how it reports a failure. */
static __attribute__((noinline)) pid_t start_child(const struct tool *tool, pid_t group, int output,
						   int errors, volatile int *ret_code)
{
	// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
	pid_t pid = vfork();

	if (pid == 0) {
		become_tool(tool, group, output, errors);
		*ret_code = errno;
		_exit(EXIT_FAILURE);
	}
	// NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
	return pid;
}

/* posix_spawn cannot change the directory before glibc 2.29. */
static int spawn(const struct tool *tool, pid_t group, int output, int errors, pid_t *ret_pid)
{
	volatile int code = 0;
	sigset_t all, before;

	/* None of our handlers may run in the child. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	*ret_pid = start_child(tool, group, output, errors, &code);
	if (*ret_pid < 0)
		code = errno;
	else if (code)
		waitpid(*ret_pid, NULL, 0);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return -code;
}

static void read_some(struct pollfd *pipe_end, struct buf *out)
{
	char chunk[16 * KIB];
	ssize_t got = fd_read(pipe_end->fd, chunk, sizeof(chunk));

	if (got <= 0)
		pipe_end->fd = -1;
	else if (out)
		buf_add(out, chunk, (size_t)got);
}

/* Reads until the program has ended and its pipes are quiet: a daemon may keep them open. */
static int collect(const struct tool *tool, pid_t pid, pid_t group, int output, int errors,
		   const struct interrupt_delay *delay, int *ret_status)
{
	struct pollfd pipes[] = { { .fd = output, .events = POLLIN },
				  { .fd = errors, .events = POLLIN } };
	double deadline = clock_seconds() + tool->timeout;
	bool ended = false;

	for (;;) {
		bool open = pipes[0].fd >= 0 || pipes[1].fd >= 0;
		int ready = poll(pipes, 2, ended ? 0 : open ? POLL_MS : 1);

		if (ended && ready <= 0)
			return 0;
		for (size_t i = 0; ready > 0 && i < 2; i++)
			if (pipes[i].revents)
				read_some(&pipes[i], i ? tool->errors : tool->output);
		ended = ended || waitpid(pid, ret_status, WNOHANG) != 0;
		bool late = tool->timeout > 0 && clock_seconds() > deadline;

		if (!ended && (late || interrupt_is_waiting(delay))) {
			kill(-group, SIGKILL);
			TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
			return late ? -ETIMEDOUT : -EINTR;
		}
	}
}

int tool_run(const struct tool *tool, struct error *err)
{
	/* The tool has a process group of its own, which Ctrl-C does not reach. */
	cleanup(interrupt_delay_end) struct interrupt_delay delay = interrupt_delay_begin();
	cleanup(guard_dismiss) struct guard guard = { .lifeline = -1 };
	int output[2] = { -1, -1 };
	int errors[2] = { -1, -1 };
	int status = 0;
	pid_t pid = 0;
	int r = tool->ends_with_us ? guard_start(&guard) : 0;

	if (r == 0 && (pipe2(output, O_CLOEXEC) < 0 || pipe2(errors, O_CLOEXEC) < 0))
		r = -errno;
	if (r == 0)
		r = spawn(tool, guard.pid, output[1],
			  tool->errors == tool->output ? output[1] : errors[1], &pid);
	fd_close(&output[1]);
	fd_close(&errors[1]);
	if (r == 0)
		r = collect(tool, pid, guard.pid ?: pid, output[0], errors[0], &delay, &status);
	fd_close(&output[0]);
	fd_close(&errors[0]);
	if (r < 0)
		return error_set(err, -r, "cannot run %s", tool->argv[0]);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
