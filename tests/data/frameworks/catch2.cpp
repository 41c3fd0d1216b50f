#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif
#include <stdexcept>
#include "bug.h"

TEST_CASE("ring wraps", "[ring]")
{
	SECTION("at the end") {
		INFO("size is " << 8);
		CHECK(head() == 3);
		REQUIRE(tail() == 5);
	}
}
TEST_CASE("words, counted") { REQUIRE(std::string(word()) == "full"); }
TEST_CASE("queue drains")
{
	if (bug('t'))
		throw std::runtime_error("the queue is stuck");
	crash_if_asked();
	if (bug('f'))
		FAIL("gave up");
	CHECK(drained());
}
TEST_CASE("known to fail", "[.known][!shouldfail]") { CHECK(head() == 0); }
TEST_CASE("may fail", "[.known][!mayfail]") { CHECK(tail() == 0); }
