#include "capture/stacks/hold.h"

#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/compat.h"
#include "capture/stacks/task.h"

/* A thread usually stops as soon as it gets a CPU. */
#define EAGER_TRIES 16
#define NAP_US 100
#define RUNNABLE_PATIENCE 10.0
#define UNWAKEABLE_PATIENCE 0.5

long ptrace_with(int request, pid_t tid, unsigned long number)
{
	return syscall(SYS_ptrace, request, tid, 0UL, number);
}

/* Only a tracee of ours that is stopped answers. */
static bool read_stop(pid_t tid, siginfo_t *ret)
{
	return ptrace(PTRACE_GETSIGINFO, tid, NULL, ret) == 0;
}

bool hold_request_traced(pid_t tid, struct hold *ret)
{
	siginfo_t stop;

	*ret = (struct hold){ .tid = tid };
	return read_stop(tid, &stop) || ptrace_with(PTRACE_INTERRUPT, tid, 0) == 0;
}

bool hold_request(pid_t tid, struct hold *ret)
{
	if (hold_request_traced(tid, ret))
		return true;
	ret->attached = ptrace_with(PTRACE_SEIZE, tid, 0) == 0;
	return ret->attached && ptrace_with(PTRACE_INTERRUPT, tid, 0) == 0;
}

static double patience_with(pid_t tid)
{
	struct task task;

	if (!task_read(tid, &task) || task.state == 'Z' || task.state == 'X')
		return 0;
	return task.state == 'D' ? UNWAKEABLE_PATIENCE : RUNNABLE_PATIENCE;
}

bool hold_wait(const struct hold *hold)
{
	double start = clock_seconds();
	siginfo_t stop;

	for (unsigned tries = 1; !read_stop(hold->tid, &stop); tries++) {
		if (tries < EAGER_TRIES)
			sched_yield();
		else if (tries % EAGER_TRIES || clock_seconds() - start < patience_with(hold->tid))
			usleep(NAP_US);
		else
			return false;
	}
	return true;
}

void hold_detach(const struct hold *hold)
{
	siginfo_t stop;

	if (!read_stop(hold->tid, &stop))
		return;
	/* The code of a ptrace event has the event above its low byte; a signal's is small. */
	bool is_event = stop.si_code > 0xff;

	ptrace_with(PTRACE_DETACH, hold->tid, is_event ? 0 : (unsigned long)stop.si_signo);
}

void hold_release(const struct hold *hold)
{
	if (hold->attached)
		hold_detach(hold);
}

int ptrace_probe(struct error *err)
{
	pid_t child = fork();

	if (child < 0)
		return error_set(err, errno, "cannot start a process");
	if (child == 0)
		for (;;)
			pause();
	int code = ptrace_with(PTRACE_SEIZE, child, 0) < 0 ? errno : 0;

	kill(child, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	if (code)
		return error_say(err, code,
				 "ptrace is refused (%s); set kernel.yama.ptrace_scope to 1 or "
				 "less, or give the container the capability SYS_PTRACE",
				 strerror(code));
	return 0;
}
