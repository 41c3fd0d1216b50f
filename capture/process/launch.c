#include "capture/process/launch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "capture/conditions/conditions.h"

static int place_descriptors(const struct launch *launch, struct error *err)
{
	for (int fd = 0; fd < 3; fd++) {
		if (launch->fds[fd] < 0)
			fcntl(fd, F_SETFD, FD_CLOEXEC);
		else if (launch->fds[fd] != fd && dup2(launch->fds[fd], fd) < 0)
			return error_set(err, errno, "cannot set up descriptor %d", fd);
	}
	return 0;
}

static int set_up(const struct launch *launch, struct error *err)
{
	int r = place_descriptors(launch, err);

	if (r == 0)
		r = conditions_apply(launch->conditions, err);
	for (size_t i = 0; r == 0 && launch->watchers && i < launch->watchers->count; i++) {
		struct watcher *watcher = launch->watchers->items[i];

		r = watcher->in_child ? watcher->in_child(watcher, err) : 0;
	}
	return r;
}

/* As execvp does, this hands a script without a "#!" line to the shell. */
static int execute(const struct launch *launch, struct error *err)
{
	const char *name = launch->argv->items[0];

	if (!launch->program) {
		error_say(err, ENOENT, "cannot run %s: no such command in PATH", name);
		return STATUS_NOT_FOUND;
	}
	execvpe(launch->program, launch->argv->items, strv_array(launch->env));
	int code = errno;

	if (code == ENOENT && access(launch->program, F_OK) == 0)
		error_say(err, code, "cannot run %s: its interpreter or dynamic loader is missing",
			  name);
	else
		error_set(err, code, "cannot run %s", name);
	return code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

int launch_in_place(const struct launch *launch, struct error *err)
{
	return set_up(launch, err) < 0 ? STATUS_NOT_SET_UP : execute(launch, err);
}

static _Noreturn void run_child(const struct launch *launch, pid_t parent, struct error *failure)
{
	for (size_t i = 0; launch->watchers && i < launch->watchers->count; i++) {
		struct watcher *watcher = launch->watchers->items[i];

		if (watcher->interpose && watcher->interpose(watcher, launch->fds, failure) < 0)
			_exit(STATUS_NOT_SET_UP);
		parent = watcher->interpose ? getppid() : parent;
	}
	if (set_up(launch, failure) < 0)
		_exit(STATUS_NOT_SET_UP);
	/* A harness that kills the wrapper means to kill the test. Set last: dropping powers clears
	 * it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent && getppid() != 0)
		raise(SIGKILL);
	_exit(execute(launch, failure));
}

/*
 * vfork spares every recording a copy of the page tables. It is safe here because the parent has
 * one thread, and no signal handlers to run on the shared stack.
 */
static __attribute__((noinline)) pid_t start_sharing_memory(const struct launch *launch,
							    pid_t parent, struct error *failure)
{
	pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)

	if (pid == 0)
		run_child(launch, parent, failure); // NOLINT(clang-analyzer-unix.Vfork)
	return pid;
}

int launch_start(const struct launch *launch, struct child *ret, struct error *err)
{
	pid_t parent = getpid();

	if (launch->watchers && launch->watchers->count > 0) {
		ret->failure = shared_error_create();
		ret->pid = ret->failure ? fork() : -1;
		if (ret->pid == 0)
			run_child(launch, parent, ret->failure);
	} else {
		ret->failure = &ret->own_failure;
		ret->pid = start_sharing_memory(launch, parent, ret->failure);
	}
	return ret->pid < 0 ? error_set(err, errno, "cannot start %s", launch->argv->items[0]) : 0;
}

void child_release(struct child *child)
{
	if (child->failure != &child->own_failure)
		shared_error_release(&child->failure);
}
