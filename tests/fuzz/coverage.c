/* gcov's files if the input starts like them, and otherwise an lcov tracefile. */
#include "analyze/reports/coverage/gcov.h"
#include "analyze/reports/coverage/gcov_file.h"
#include "analyze/reports/coverage/lcov.h"
#include "tests/fuzz/lib/fuzz.h"

static void add_stop(struct coverage *coverage, const char *function, long line)
{
	struct frame frame = { .function = xstrdup(function),
			       .file = xstrdup("a.c"),
			       .line = line };

	stack_add_frame(vec_push(&coverage->stops, (struct stack){ 0 }), &frame);
}

/* A .gcno file and then its .gcda, of a run that died in the seeds' function `check`. */
static void read_gcov(struct input input)
{
	cleanup_catalog struct catalog catalog = { 0 };
	cleanup_coverage struct coverage coverage = { 0 };
	cleanup(gcov_reader_release) struct gcov_reader reader = { .catalog = &catalog };
	cleanup_strv struct strv notes = { 0 };
	struct error err;

	strv_push(&notes, fuzz_file("a.gcno", input_cut(&input)));
	add_stop(&coverage, "check", 4);
	if (gcov_read(&reader, fuzz_file("a.gcda", input), "/src/a.gcno", &notes, &coverage, &err) <
	    0)
		return;
	coverage_add_stop_lines(&coverage, &catalog);
	catalog_assign_functions(&catalog);
	REQUIRE(coverage.count <= catalog.lines.count);
}

/* This is also the form in which llvm-cov hands us Clang's coverage. */
static void read_lcov(struct input input)
{
	cleanup_catalog struct catalog catalog = { 0 };
	cleanup_coverage struct coverage coverage = { 0 };
	struct error err;

	if (lcov_read_file(fuzz_file("run.info", input), "/src", &catalog, &coverage, &err) < 0)
		return;
	catalog_assign_functions(&catalog);
	REQUIRE(coverage.count <= catalog.lines.count);
}

void fuzz_one(struct input input)
{
	uint32_t magic = GCOV_NOTES_MAGIC;

	if (input_starts(input, &magic, sizeof(magic)))
		read_gcov(input);
	else
		read_lcov(input);
}
