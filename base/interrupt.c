#include "base/interrupt.h"

#include <signal.h>
#include <sys/prctl.h>

#include "base/macros.h"

static const int requests[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
static volatile sig_atomic_t pending;

static void note(int signal_number)
{
	pending = signal_number;
}

void interrupt_catch(void)
{
	array_foreach(number, requests) {
		struct sigaction before;

		/* nohup asked not to be hung up on, and a service manager to see EPIPE. */
		if ((*number == SIGHUP || *number == SIGPIPE) &&
		    sigaction(*number, NULL, &before) == 0 && before.sa_handler == SIG_IGN)
			continue;
		sigaction(*number, &(struct sigaction){ .sa_handler = note }, NULL);
	}
}

int interrupt_pending(void)
{
	return pending;
}

struct interrupt_delay interrupt_delay_begin(void)
{
	struct interrupt_delay delay;
	struct sigaction action;

	sigemptyset(&delay.delayed);
	sigprocmask(SIG_BLOCK, NULL, &delay.before);
	array_foreach(number, requests)
		if (!sigismember(&delay.before, *number) &&
		    sigaction(*number, NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
		    action.sa_handler != note)
			sigaddset(&delay.delayed, *number);
	sigprocmask(SIG_BLOCK, &delay.delayed, NULL);
	return delay;
}

bool interrupt_is_waiting(const struct interrupt_delay *delay)
{
	sigset_t waiting;

	sigpending(&waiting);
	sigandset(&waiting, &waiting, &delay->delayed);
	return pending || !sigisemptyset(&waiting);
}

void interrupt_delay_end(const struct interrupt_delay *delay)
{
	sigprocmask(SIG_SETMASK, &delay->before, NULL);
}

void die_by_signal(int signal_number)
{
	sigset_t only;

	/* A piped core handler ignores RLIMIT_CORE, but not this. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(signal_number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, signal_number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(signal_number);
	_exit(128 + signal_number);
}
