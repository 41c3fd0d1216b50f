#include <stdexcept>
#include "bug.h"
#include <CppUTest/CommandLineTestRunner.h>
#include <CppUTest/TestHarness.h>

TEST_GROUP(Demo){};
TEST(Demo, wraps)
{
	LONGS_EQUAL(3, head());
	CHECK_EQUAL(5, tail());
}
TEST(Demo, counted) { STRCMP_EQUAL("full", word()); }
static void expect_drained() { CHECK(drained()); }
TEST(Demo, drains)
{
	if (bug('l'))
		(void)new int;
	if (bug('f'))
		FAIL("gave up");
	expect_drained();
}
IGNORE_TEST(Demo, later) {}

int main(int argc, char **argv) { return CommandLineTestRunner::RunAllTests(argc, argv); }
