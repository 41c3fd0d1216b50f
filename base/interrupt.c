#include "base/interrupt.h"

#include <signal.h>
#include <sys/prctl.h>

#include "base/macros.h"

static volatile sig_atomic_t pending;

static void note(int signal_number)
{
	pending = signal_number;
}

void interrupt_catch(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };

	array_foreach(number, signals) {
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
