#include "check.h"

static int *volatile cache;

static void *look_up(void *unused)
{
	int *entry = cache;

	if (entry)
		*entry += 1; /* RACE */
	return unused;
}

static void *evict(void *unused)
{
	int *entry = cache;

	cache = NULL;
	free(entry);
	return unused;
}

int main(void)
{
	cache = calloc(1, sizeof(int));
	run_two(look_up, evict);
}
