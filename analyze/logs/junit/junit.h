/* Reads JUnit XML, as CTest, Meson, GoogleTest, pytest, cocotb and Maven write it. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Of one test's messages, and of its output, only the last so many bytes are kept. */
#define JUNIT_TEXT_LIMIT (256 * KIB)

enum junit_result {
	JUNIT_PASSED,
	JUNIT_FAILED,
	JUNIT_SKIPPED,
};

struct junit_case {
	char *name; /* with its class, where that says more: "Parser.rejects_empty_input" */
	const char *own_name; /* the end of `name`, without the class */
	const char *suite;    /* the name of the innermost <testsuite>, or NULL */
	enum junit_result result;
	bool passed_on_retry; /* it failed, and was run again */
	int64_t started_ns;   /* of its suite; 0 if the file does not say */
	char *summary;	      /* the "message" attribute of its first failure, or NULL */
	struct buf message;   /* of its failure */
	struct buf output;
};

/* Calls `each` for every test case in turn, and stops at its first error. */
int junit_read(const char *path, int (*each)(const struct junit_case *test, void *context),
	       void *context, struct error *err);
