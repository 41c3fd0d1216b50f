#include "check.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int tickets;

static void *sell(void *unused)
{
	pthread_mutex_lock(&lock);
	tickets++;
	pthread_mutex_unlock(&lock);
	return unused;
}

int main(void)
{
	alarm(5);
	run_two(sell, sell);
	assert(tickets == 2);
}
