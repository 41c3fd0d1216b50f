/* The increment is one instruction, which loads and then stores. */
#include "check.h"

static int tickets;

static void *sell(void *unused)
{
	__asm__("incl %0" : "+m"(tickets)); /* RACE */
	return unused;
}

int main(void)
{
	run_two(sell, sell);
	assert(tickets == 2);
}
