#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
#include "bug.h"

static void wraps(void **state __attribute__((unused)))
{
	assert_int_equal(head(), 3);
	assert_int_equal(tail(), 5);
}
static void counted(void **state __attribute__((unused))) { assert_string_equal(word(), "full"); }
static void drains(void **state __attribute__((unused)))
{
	crash_if_asked();
	if (bug('f'))
		fail_msg("gave up");
	assert_true(drained());
}
static void later(void **state __attribute__((unused))) { skip(); }

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(wraps), cmocka_unit_test(counted),
					    cmocka_unit_test(drains), cmocka_unit_test(later) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
