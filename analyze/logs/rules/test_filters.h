/* How a project's own harness is told to run only some of its test cases. */
#pragma once

#include "base/vec.h"

/* One item of "test_filters" in refail.json. It has an argument or a variable. */
struct project_filter {
	char *program;	 /* a glob for the name of the program; NULL for any */
	char *argument;	 /* added to the command, with the names in place of "{}" */
	char *variable;	 /* set to the names */
	char *separator; /* between names; NULL: the argument is repeated for each */
	char *list;	 /* the argument that makes the program print its cases, one a line */
};

struct test_filters {
	VEC_OF(struct project_filter);
};

void test_filters_release(struct test_filters *filters);
