/* The test cases that a log tells of, and how each ended. */
#pragma once

#include "base/vec.h"

/* Of one log. Later cases are counted, but not listed. */
#define TEST_CASE_LIMIT 20000

enum case_result {
	CASE_UNFINISHED, /* it began, and the log has no verdict on it */
	CASE_PASSED,
	CASE_FAILED,
	CASE_SKIPPED,
	CASE_EXPECTED_FAILURE, /* whatever it reported is what the harness was waiting for */
};

struct test_case {
	char *harness;
	char *name; /* NULL for lines that a harness accounts for without naming a case */
	enum case_result result;
	uint64_t first_line; /* 0 if the harness did not mark where its output begins */
	uint64_t last_line;
};

struct test_cases {
	VEC_OF(struct test_case); /* in the order of the log */
	bool any_ran;		  /* a case or a closing count shows that some test ran */
	bool any_left_out;	  /* a case was skipped, or a closing count is 0 */
};

/* Moves all of `from` to the end of `to`. */
void test_cases_take(struct test_cases *to, struct test_cases *from);
void test_cases_release(struct test_cases *cases);
