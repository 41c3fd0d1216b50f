#include <assert.h>
#include <check.h>
#include <signal.h>
#include "bug.h"

START_TEST(wraps)
{
	ck_assert_int_eq(head(), 3);
	ck_assert_int_eq(tail(), 5);
}
END_TEST
START_TEST(counted) { ck_assert_str_eq(word(), "full"); } END_TEST
START_TEST(drains)
{
	crash_if_asked();
	if (bug('f'))
		ck_abort_msg("gave up");
	ck_assert(drained());
}
END_TEST
START_TEST(aborts) { assert(head() == 0); } END_TEST

int main(void)
{
	Suite *suite = suite_create("demo");
	TCase *core = tcase_create("core");
	SRunner *runner = srunner_create(suite);

	tcase_add_test(core, wraps);
	tcase_add_test(core, counted);
	tcase_add_test(core, drains);
	tcase_add_test_raise_signal(core, aborts, SIGABRT);
	suite_add_tcase(suite, core);
	srunner_run_all(runner, CK_ENV);
	return srunner_ntests_failed(runner) > 0;
}
