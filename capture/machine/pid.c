/*
 * The test's process id, restored in a pid namespace:
 *
 *	caller ── helper ── init ── the caller's continuation ── test
 *
 * A process whose pid namespace has lost its init can fork no more. So the helper makes the
 * namespace, and if that turns out unusable, the caller goes on without one.
 */
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/machine/facts.h"

/* How the helper and the init exit if the namespace cannot be used. */
#define STATUS_REFUSED 99

/* The id for the next child, or 0 if this process is in no pid namespace of ours. */
static long test_pid;

char *pid_capture(const struct fact *fact, const struct machine_run *run)
{
	(void)fact;
	return xasprintf("%d", run->pid);
}

char *pid_namespace_capture(const struct fact *fact, const struct machine_run *run)
{
	cleanup_free char *boot = file_first_line("/proc/sys/kernel/random/boot_id");
	cleanup_free char *inode = file_link_target("/proc/self/ns/pid");

	(void)fact, (void)run;
	return xasprintf("%.8s %s", boot ?: "", inode ?: "");
}

/*
 * Within one pid namespace every run has another id, so that is chance and no difference. There the
 * run may also depend on other processes, which a new namespace would hide.
 */
bool pid_differs(struct fact_value a, struct fact_value b)
{
	return !str_equal(json_get_string(a.host, "pid_namespace"),
			  json_get_string(b.host, "pid_namespace"));
}

/* Passes SIGTERM on to the child until it ends, and returns its exit status. */
static int wait_for(pid_t child)
{
	sigset_t events;
	sigset_t before;
	int status = 0;

	sigemptyset(&events);
	sigaddset(&events, SIGCHLD);
	sigaddset(&events, SIGTERM);
	sigprocmask(SIG_BLOCK, &events, &before);
	while (waitpid(child, &status, WNOHANG) == 0)
		if (sigwaitinfo(&events, NULL) == SIGTERM)
			kill(child, SIGTERM);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

/* Only the child returns. The parent exits as it does. */
static void continue_in_child(void)
{
	pid_t child = fork();

	if (child != 0)
		_exit(child < 0 ? STATUS_REFUSED : wait_for(child));
	prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static int set_next_pid(long pid)
{
	cleanup_free char *last = xasprintf("%ld", pid - 1);

	return file_write("/proc/sys/kernel/ns_last_pid", last, strlen(last), NULL);
}

/* For the init. The caller shares its mounts, so the new /proc must go again if it is of no use. */
static void set_up_namespace(long pid)
{
	if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
		_exit(STATUS_REFUSED);
	if (set_next_pid(pid) < 0 || set_next_pid(2) < 0) {
		umount2("/proc", MNT_DETACH);
		_exit(STATUS_REFUSED);
	}
}

int pid_restore(const struct fact *fact, struct fact_value wanted, struct error *err)
{
	long pid;

	(void)fact;
	if (!parse_long(wanted.text, &pid) || pid < 2)
		return error_say(err, EINVAL, "'%s' is not the process id of a test", wanted.text);
	pid_t helper = fork();

	if (helper < 0)
		return error_set(err, errno, "cannot start a process");
	if (helper > 0) {
		int status = wait_for(helper);

		if (status != STATUS_REFUSED)
			_exit(status);
		return error_say(err, EPERM, "a pid namespace with its own /proc is refused");
	}
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (unshare(CLONE_NEWPID) < 0)
		_exit(STATUS_REFUSED);
	continue_in_child();
	set_up_namespace(pid);
	/* A test whose parent is process 1 would take itself for an orphan. */
	if (pid > 2)
		continue_in_child();
	test_pid = pid;
	return 0;
}

bool machine_reserve_pid(void)
{
	return test_pid && set_next_pid(test_pid) == 0;
}

int machine_try_pid(struct error *err)
{
	return pid_restore(NULL, (struct fact_value){ .text = "1000" }, err);
}
