#include "analyze/logs/finding/test_cases.h"

void test_cases_take(struct test_cases *to, struct test_cases *from)
{
	vec_foreach(test, from)
		vec_push(to, *test);
	to->any_ran |= from->any_ran;
	to->any_left_out |= from->any_left_out;
	from->count = 0;
	test_cases_release(from);
}

void test_cases_release(struct test_cases *cases)
{
	vec_foreach(test, cases) {
		free(test->harness);
		free(test->name);
	}
	vec_release(cases);
	*cases = (struct test_cases){ 0 };
}
