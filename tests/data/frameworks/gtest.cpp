#include <gtest/gtest.h>
#include "bug.h"

TEST(Ring, Wraps)
{
	EXPECT_EQ(head(), 3);
	ASSERT_EQ(tail(), 5);
}
TEST(Words, Counted) { EXPECT_STREQ(word(), "full"); }
TEST(Queue, Drains)
{
	crash_if_asked();
	EXPECT_TRUE(drained());
}
