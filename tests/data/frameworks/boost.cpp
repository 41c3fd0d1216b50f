#define BOOST_TEST_MODULE demo
#define BOOST_TEST_DYN_LINK
#include <boost/test/unit_test.hpp>
#include "bug.h"

BOOST_AUTO_TEST_SUITE(ring)
BOOST_AUTO_TEST_CASE(wraps)
{
	BOOST_TEST(head() == 3);
	BOOST_REQUIRE_EQUAL(tail(), 5);
}
BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_CASE(counted) { BOOST_CHECK_EQUAL(word(), "full"); }
BOOST_AUTO_TEST_CASE(drains)
{
	if (bug('t'))
		throw std::runtime_error("the queue is stuck");
	crash_if_asked();
	if (bug('f'))
		BOOST_FAIL("gave up");
	BOOST_CHECK(drained());
}
BOOST_AUTO_TEST_CASE(known, *boost::unit_test::disabled() * boost::unit_test::expected_failures(1))
{
	BOOST_CHECK(head() == 0);
}
