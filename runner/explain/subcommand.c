#include "runner/explain/subcommand.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/compat.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "runner/cli/progress.h"
#include "runner/cli/terminal.h"

#define POLL_MILLISECONDS 100
#define READ_SIZE (64 * KIB)

static _Noreturn void run_child(const struct subcommand *subcommand, int result_fd,
				struct error *err)
{
	struct strv words = { 0 };

	prctl(PR_SET_PDEATHSIG, SIGTERM);
	strv_push(&words, "--json");
	strv_extend(&words, subcommand->arguments);
	terminal_send_json_to(result_fd);
	if (subcommand->is_quiet)
		terminal_mute_warnings();
	int r = command_call(subcommand->command, words.items, err);

	progress_clear();
	/* Not exit: that would remove the parent's temporary files. */
	_exit(r < 0);
}

static void read_result(int fd, pid_t child, double deadline, struct buf *text)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	bool was_stopped = false;

	for (;;) {
		bool is_over = interrupt_pending() || (deadline > 0 && clock_seconds() > deadline);

		if (is_over && !was_stopped)
			was_stopped = kill(child, SIGTERM) == 0;
		if (poll(&readable, 1, POLL_MILLISECONDS) <= 0)
			continue;
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, buf_reserve(text, READ_SIZE), READ_SIZE));

		if (got <= 0)
			return;
		buf_set_length(text, text->length + (size_t)got);
	}
}

int subcommand_run(const struct subcommand *subcommand, json_t **ret, struct error *err)
{
	const struct command *command = subcommand->command;
	cleanup(shared_error_release) struct error *shared = shared_error_create();
	cleanup_buf struct buf text = { 0 };
	int ends[2];
	int status = 0;

	if (!shared || pipe2(ends, O_CLOEXEC) < 0)
		return error_set(err, errno, "cannot run %s", command->name);
	cleanup_fd int reader = ends[0];

	signal(SIGCHLD, SIG_DFL);
	fflush(NULL);
	pid_t child = fork();

	if (child == 0) {
		close(reader);
		run_child(subcommand, ends[1], shared);
	}
	int r = child < 0 ? error_set(err, errno, "cannot run %s", command->name) : 0;

	close(ends[1]);
	if (r < 0)
		return r;
	read_result(reader, child, subcommand->deadline, &text);
	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	if (WIFEXITED(status) && WEXITSTATUS(status) == 1)
		return error_say(err, shared->code, "%s", shared->message);
	*ret = json_loadb(buf_str(&text), text.length, 0, NULL);
	return *ret ? 0 : error_say(err, EIO, "%s ended without a result", command->name);
}
