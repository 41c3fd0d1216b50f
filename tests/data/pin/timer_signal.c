/* A timer's handler sees a pair of values half updated. */
#include "check.h"

static volatile int credit, debit;

static void audit(int number)
{
	assert(number && credit == debit); // NOLINT(bugprone-signal-handler): it ends the program
}

int main(void)
{
	signal(SIGALRM, audit);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 20000 }, NULL);
	for (int i = 0; i < 5; i++) {
		credit = i;
		debit = i; /* RACE */
	}
}
