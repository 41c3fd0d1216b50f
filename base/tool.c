#include "base/tool.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"

#define POLL_MS 100

static int spawn(const struct tool *tool, int output, int errors, pid_t *ret_pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
	if (tool->cwd)
		posix_spawn_file_actions_addchdir_np(&actions, tool->cwd);

	posix_spawnattr_init(&attributes);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);

	int code = posix_spawnp(ret_pid, tool->argv[0], &actions, &attributes,
				(char *const *)tool->argv, tool->env ? tool->env : environ);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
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
static int collect(const struct tool *tool, pid_t pid, int output, int errors,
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
			kill(-pid, SIGKILL);
			TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
			return late ? -ETIMEDOUT : -EINTR;
		}
	}
}

int tool_run(const struct tool *tool, struct error *err)
{
	/* The tool has a process group of its own, which Ctrl-C does not reach. */
	cleanup(interrupt_delay_end) struct interrupt_delay delay = interrupt_delay_begin();
	int output[2] = { -1, -1 };
	int errors[2] = { -1, -1 };
	int status = 0;
	pid_t pid = 0;
	int r = pipe2(output, O_CLOEXEC) < 0 || pipe2(errors, O_CLOEXEC) < 0 ? -errno : 0;

	if (r == 0)
		r = spawn(tool, output[1], tool->errors == tool->output ? output[1] : errors[1],
			  &pid);
	fd_close(&output[1]);
	fd_close(&errors[1]);
	if (r == 0)
		r = collect(tool, pid, output[0], errors[0], &delay, &status);
	fd_close(&output[0]);
	fd_close(&errors[0]);
	if (r < 0)
		return error_set(err, -r, "cannot run %s", tool->argv[0]);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
