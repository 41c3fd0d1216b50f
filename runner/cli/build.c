#include "runner/cli/build.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "analyze/logs/rules/rules.h"
#include "base/compat.h"
#include "runner/cli/terminal.h"

/* Unlike tool_run, this leaves it on our terminal, where Ctrl-C lets make clean up. */
static int run_in_folder(const char *command, const char *folder, struct error *err)
{
	const char *argv[] = { "sh", "-c",   "cd -- \"$1\" && exec /bin/sh -c \"$2\" >&2",
			       "sh", folder, command,
			       NULL };
	int status = 0;
	pid_t pid;

	terminal_note("building: %s", command);
	signal(SIGCHLD, SIG_DFL);
	int code = posix_spawn(&pid, "/bin/sh", NULL, NULL, (char *const *)argv, environ);

	if (code != 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return error_set(err, code ?: errno, "cannot run the build");
	struct outcome outcome = outcome_from_wait_status(status);
	cleanup_free char *ending = outcome_describe(&outcome);

	if (status != 0)
		return error_say(err, EIO, "the build failed (%s), so nothing was replayed",
				 ending);
	return 1;
}

int build_workspace(const char *command, const struct record *record, struct error *err)
{
	cleanup_free char *configured = NULL;
	cleanup_free char *folder = NULL;

	if (command)
		return run_in_folder(command, ".", err);
	int r = config_find_build(record, &configured, &folder, err);

	return r < 0 || !configured ? r : run_in_folder(configured, folder, err);
}
