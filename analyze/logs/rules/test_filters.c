#include "analyze/logs/rules/test_filters.h"

void test_filters_release(struct test_filters *filters)
{
	vec_foreach(filter, filters) {
		free(filter->program);
		free(filter->argument);
		free(filter->variable);
		free(filter->separator);
		free(filter->list);
	}
	vec_release(filters);
}
