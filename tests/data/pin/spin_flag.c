/* The flag is raised before the value is there. With COUNT, the spin counts its turns. */
#include "check.h"

static volatile int is_ready, value;
static volatile long turns;

static void *consume(void *unused)
{
	while (!is_ready)
#ifdef COUNT
		turns++;
#else
		;
#endif
	assert(value == 42);
	return unused;
}

static void *produce(void *unused)
{
	usleep(1000);
	is_ready = 1;
	value = 42; /* RACE */
	return unused;
}

int main(void)
{
	run_two(consume, produce);
}
