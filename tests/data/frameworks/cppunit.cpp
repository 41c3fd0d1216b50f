#include <cppunit/CompilerOutputter.h>
#include <cppunit/extensions/HelperMacros.h>
#include <cppunit/ui/text/TestRunner.h>
#include <stdexcept>
#include "bug.h"

struct Demo : CppUnit::TestFixture {
	CPPUNIT_TEST_SUITE(Demo);
	CPPUNIT_TEST(wraps);
	CPPUNIT_TEST(counted);
	CPPUNIT_TEST(drains);
	CPPUNIT_TEST_SUITE_END();

	void wraps()
	{
		CPPUNIT_ASSERT_EQUAL(3, head());
		CPPUNIT_ASSERT_EQUAL(5, tail());
	}
	void counted() { CPPUNIT_ASSERT_EQUAL(std::string("full"), std::string(word())); }
	void drains()
	{
		if (bug('t'))
			throw std::runtime_error("the queue is stuck");
		if (bug('f'))
			CPPUNIT_FAIL("gave up");
		CPPUNIT_ASSERT(drained());
	}
};

int main()
{
	CppUnit::TextUi::TestRunner runner;

	runner.addTest(Demo::suite());
	if (getenv("LIKE_A_COMPILER"))
		runner.setOutputter(new CppUnit::CompilerOutputter(&runner.result(), std::cerr));
	return !runner.run();
}
