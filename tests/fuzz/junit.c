/* A test runner's report: JUnit XML, or Meson's testlog.json if it starts with "{". */
#include "analyze/logs/junit/junit.h"
#include "analyze/reports/regression/runner_report.h"
#include "tests/fuzz/lib/fuzz.h"

static int check_case(const struct junit_case *test, void *context)
{
	(void)context;
	REQUIRE(test->name && test->result <= JUNIT_SKIPPED);
	return 0;
}

static void read_junit(struct input input)
{
	struct error err;

	junit_read(fuzz_file("junit.xml", input), check_case, NULL, &err);
}

/* Applies it to a regression of two runs of one command. */
static void read_testlog(struct input input)
{
	cleanup_regression struct regression regression = { 0 };
	cleanup_strv struct strv command = { 0 };
	struct error err;

	strv_push(&command, "./unit");
	for (enum run_status status = RUN_PASSED; status <= RUN_FAILED; status++)
		vec_push(&regression.runs,
			 (struct run_summary){
				 .name = xstrdup("unit"),
				 .command_hash = regression_hash_command(command.items),
				 .status = status,
			 });
	REQUIRE(runner_report_apply(fuzz_file("testlog.json", input), &regression, &err) <= 2);
}

void fuzz_one(struct input input)
{
	if (input_starts(input, "{", 1))
		read_testlog(input);
	else
		read_junit(input);
}
