/*
 * usage: signal-at N SIGNAL COMMAND...
 * Sends the signal with that number when COMMAND begins its Nth system call: SIGKILL to it alone,
 * and any other to its process group, as a terminal does. With N = 0 it sends none, and writes the
 * number of calls to the file that $CALLS names.
 *
 * It exits as a shell would report COMMAND, or with 99 if a process outlived a COMMAND that could
 * tidy up. With $AWAIT_ORPHANS, so it does if one has not ended half a minute after a SIGKILL.
 * Either way none outlives it.
 */
#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define TROUBLE 98
#define OUTLIVED 99
#define SYSTEM_CALL_STOP (SIGTRAP | 0x80)

static pid_t start(char **command)
{
	pid_t pid = fork();

	if (pid == 0) {
		setpgid(0, 0);
		if (ptrace(PTRACE_TRACEME, 0, 0L, 0L) == 0)
			execvp(command[0], command);
		err(TROUBLE, "%s", command[0]);
	}
	if (pid < 0 || waitpid(pid, NULL, 0) < 0 ||
	    ptrace(PTRACE_SETOPTIONS, pid, 0L, (long)(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC)) <
		    0)
		err(TROUBLE, "cannot trace %s", command[0]);
	return pid;
}

/* Runs it to the start of that call, or to its end. Returns the number of calls begun. */
static long advance(pid_t pid, long call, int *ret_status)
{
	long stops = 0;

	for (long pending = 0; call == 0 || stops < 2 * call - 1;) {
		ptrace(PTRACE_SYSCALL, pid, 0L, pending);
		if (waitpid(pid, ret_status, 0) < 0 || !WIFSTOPPED(*ret_status))
			break;
		int cause = WSTOPSIG(*ret_status);

		stops += cause == SYSTEM_CALL_STOP;
		pending = cause == SYSTEM_CALL_STOP || cause == SIGTRAP ? 0 : cause;
	}
	return (stops + 1) / 2;
}

static void write_count(long calls)
{
	const char *path = getenv("CALLS");
	FILE *file = path ? fopen(path, "we") : NULL;

	if (file && (fprintf(file, "%ld\n", calls) < 0 || fclose(file) != 0))
		err(TROUBLE, "%s", path);
}

static pid_t first_child(void)
{
	FILE *file = fopen("/proc/thread-self/children", "re");
	char text[32] = "";

	if (!file)
		err(TROUBLE, "cannot list my children");
	bool has_any = fgets(text, sizeof(text), file);

	fclose(file);
	return has_any ? (pid_t)strtol(text, NULL, 10) : 0;
}

/* Whether any was alive. One that is on its way out already cannot be stopped. */
static bool end_orphans(void)
{
	bool was_alive = false;
	int status;

	for (pid_t pid; (pid = first_child()) > 0;) {
		kill(pid, SIGSTOP);
		if (waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status)) {
			was_alive = true;
			kill(pid, SIGKILL);
			waitpid(pid, NULL, 0);
		}
	}
	return was_alive;
}

static bool orphans_end_by_themselves(void)
{
	for (int tries = 0; tries < 3000; tries++) {
		pid_t pid = waitpid(-1, NULL, WNOHANG);

		if (pid < 0)
			return true;
		if (pid == 0)
			usleep(10000);
	}
	return false;
}

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(TROUBLE, "usage: signal-at N SIGNAL COMMAND...");
	int number = (int)strtol(argv[2], NULL, 10);
	int status = 0;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid_t pid = start(argv + 3);

	write_count(advance(pid, strtol(argv[1], NULL, 10), &status));
	if (WIFSTOPPED(status)) {
		kill(number == SIGKILL ? pid : -pid, number);
		ptrace(PTRACE_DETACH, pid, 0L, 0L);
		waitpid(pid, &status, 0);
	}
	bool is_judged =
		number != SIGKILL || (getenv("AWAIT_ORPHANS") && !orphans_end_by_themselves());

	if (end_orphans() && is_judged)
		return OUTLIVED;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
