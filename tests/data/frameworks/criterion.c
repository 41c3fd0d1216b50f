#include <assert.h>
#include <criterion/criterion.h>
#include <criterion/new/assert.h>
#include <signal.h>
#include "bug.h"

Test(ring, wraps)
{
	cr_expect_eq(head(), 3);
	cr_assert(eq(int, tail(), 5));
}
Test(words, counted) { cr_assert_str_eq(word(), "full"); }
Test(queue, drains)
{
	crash_if_asked();
	if (bug('f'))
		cr_fatal("gave up");
	cr_assert(drained());
}
Test(queue, aborts, .signal = SIGABRT) { assert(head() == 0); }
