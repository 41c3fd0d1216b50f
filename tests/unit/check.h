/* The unit tests' harness: each TEST registers itself, and the program prints TAP. */
#pragma once

#include <stdio.h>

#include "base/json.h"
#include "base/text.h"

struct test {
	const char *name;
	void (*run)(void);
};

static struct test tests[256];
static size_t test_count;
static bool test_failed;

#define TEST(name)                                                                                 \
	static void name(void);                                                                    \
	__attribute__((constructor)) static void register_##name(void)                             \
	{                                                                                          \
		tests[test_count++] = (struct test){ #name, name };                                \
	}                                                                                          \
	static void name(void)

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define CHECK_STR(got, wanted) check_str(got, wanted, __FILE__, __LINE__)
/* Also frees `got`. */
#define CHECK_OWNED(got, wanted) check_owned(got, wanted, __FILE__, __LINE__)

static inline void check(bool holds, const char *condition, const char *file, int line)
{
	if (!holds)
		printf("# %s:%d: not true: %s\n", file, line, condition);
	test_failed |= !holds;
}

static inline void check_str(const char *got, const char *wanted, const char *file, int line)
{
	if (str_equal(got, wanted))
		return;
	printf("# %s:%d: got '%s', wanted '%s'\n", file, line, got ? got : "(null)",
	       wanted ? wanted : "(null)");
	test_failed = true;
}

static inline void check_owned(char *got, const char *wanted, const char *file, int line)
{
	check_str(got, wanted, file, line);
	free(got);
}

int main(void)
{
	bool any_failed = false;

	json_setup();
	printf("1..%zu\n", test_count);
	for (size_t i = 0; i < test_count; i++) {
		test_failed = false;
		tests[i].run();
		printf("%sok %zu %s\n", test_failed ? "not " : "", i + 1, tests[i].name);
		fflush(stdout);
		any_failed |= test_failed;
	}
	return any_failed;
}
