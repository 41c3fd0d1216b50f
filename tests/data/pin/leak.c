#include "check.h"

static void *volatile table;

static void *create(void *unused)
{
	if (!table)
		table = malloc(64); /* RACE */
	return unused;
}

int main(void)
{
	run_two(create, create);
	free(table);
}
