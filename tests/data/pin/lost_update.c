#include "check.h"

static volatile int tickets;

static void *sell(void *unused)
{
	int sold = tickets;

	tickets = sold + 1; /* RACE */
	return unused;
}

int main(void)
{
	run_two(sell, sell);
	assert(tickets == 2);
}
