/* Only the sleep keeps the two writes apart, by way of the lock. For ThreadSanitizer. */
#include "check.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int value;

static void *early(void *unused)
{
	value = 1;
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	return unused;
}

static void *late(void *unused)
{
	usleep(10000);
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	value = 2;
	return unused;
}

int main(void)
{
	run_two(early, late);
}
