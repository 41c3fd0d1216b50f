#include "replay/sandbox/pins.h"

#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/compat.h"
#include "base/file.h"
#include "base/text.h"
#include "replay/sandbox/namespace.h"

static int pin_hostname(const char *name, struct error *err)
{
	if (unshare(CLONE_NEWUTS) < 0 || sethostname(name, strlen(name)) < 0)
		return error_set(err, errno, "cannot set the host name");
	return 0;
}

static _Noreturn void wait_and_exit_as(pid_t child)
{
	sigset_t events;
	int status = 0;

	sigemptyset(&events);
	sigaddset(&events, SIGCHLD);
	sigaddset(&events, SIGTERM);
	sigprocmask(SIG_BLOCK, &events, NULL);
	while (waitpid(child, &status, WNOHANG) == 0)
		if (sigwaitinfo(&events, NULL) == SIGTERM)
			kill(child, SIGTERM);
	_exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

static int pin_pid(const char *text, struct error *err)
{
	long pid;

	if (!parse_long(text, &pid) || pid < 2)
		return error_say(err, EINVAL, "'%s' is not a process id to pin", text);
	pid_t child = unshare(CLONE_NEWPID) < 0 ? -1 : fork();

	if (child < 0)
		return error_set(err, errno, "cannot create a pid namespace");
	if (child > 0)
		wait_and_exit_as(child);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
		return error_set(err, errno, "cannot mount /proc for a pid namespace");
	cleanup_free char *last = xasprintf("%ld", pid - 1);

	return file_write("/proc/sys/kernel/ns_last_pid", last, strlen(last), err);
}

int pins_enter(const struct pins *pins, struct error *err)
{
	int r = pins->hostname ? pin_hostname(pins->hostname, err) : 0;

	return r == 0 && pins->pid ? pin_pid(pins->pid, err) : r;
}

void pins_report_lost(const struct pins *pins, struct drift *drift)
{
	if (pins->pid)
		drift_add(drift, SEVERITY_BLOCKING, PIN_PID, PIN_PID, pins->pid, "not pinned");
	if (pins->hostname)
		drift_add(drift, SEVERITY_BLOCKING, PIN_HOSTNAME, PIN_HOSTNAME, pins->hostname,
			  "not pinned");
}

bool pins_are_possible(const struct pins *pins)
{
	int status = EXIT_FAILURE;
	pid_t child = fork();

	if (child == 0)
		_exit(namespace_create(NULL) < 0 || pins_enter(pins, NULL) < 0);
	return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}
