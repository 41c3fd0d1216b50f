/* The lock orders the two writes only if `early` takes it first. For ThreadSanitizer. */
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
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	value = 2;
	return unused;
}

int main(void)
{
	run_two(early, late);
}
