#include "check.h"

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;

static void *take(pthread_mutex_t *first, pthread_mutex_t *second)
{
	pthread_mutex_lock(first);
	pthread_mutex_lock(second); /* RACE */
	pthread_mutex_unlock(second);
	pthread_mutex_unlock(first);
	return NULL;
}

static void *from_left(void *unused)
{
	return take(&left, &right) ?: unused;
}

static void *from_right(void *unused)
{
	return take(&right, &left) ?: unused;
}

int main(void)
{
	run_two(from_left, from_right);
}
