/* The signal may come between the test of the flag and the sleep. */
#include "check.h"

static volatile sig_atomic_t is_ready;

static void note(int number)
{
	is_ready = number;
}

int main(void)
{
	signal(SIGUSR1, note);
	if (fork() == 0) {
		usleep(2000);
		kill(getppid(), SIGUSR1);
		_exit(0);
	}
	alarm(2);
	if (!is_ready)
		pause(); /* RACE */
}
