#include <glib.h>
#include "bug.h"

static void wraps(void)
{
	g_assert_cmpint(head(), ==, 3);
	g_assert_cmpint(tail(), ==, 5);
}
static void counted(void) { g_assert_cmpstr(word(), ==, "full"); }
static void drains(void) { g_assert_true(drained()); }

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	if (!bug('!'))
		g_test_set_nonfatal_assertions();
	g_test_add_func("/ring/wraps", wraps);
	g_test_add_func("/words/counted", counted);
	g_test_add_func("/queue/drains", drains);
	return g_test_run();
}
