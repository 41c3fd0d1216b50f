#include "analyze/reports/coverage/lcov.h"
#include "tests/unit/check.h"

/* "path:line function" for each executed line, or the error. */
static char *executed_lines(const char *tracefile, long stop_line)
{
	cleanup_catalog struct catalog catalog = { 0 };
	cleanup_coverage struct coverage coverage = { 0 };
	cleanup_free char *text = xstrdup(tracefile);
	char file[] = "a.c";
	struct frame frame = { .file = file, .line = stop_line };
	struct buf out = { 0 };
	struct error err;

	if (stop_line)
		coverage_add_stop(&coverage, &(struct stack){ .items = &frame, .count = 1 });
	if (lcov_read_text(text, "/p", &catalog, &coverage, &err) < 0)
		return xstrdup(err.message);
	catalog_assign_functions(&catalog);
	for (uint32_t id = 0; id < catalog.lines.count; id++) {
		const struct catalog_line *line = &catalog.lines.items[id];

		if (coverage_has(&coverage, id))
			buf_printf(&out, "%s:%u %s;", catalog.files.items[line->file].path,
				   line->number,
				   catalog_function_name(&catalog, line->function) ?: "-");
	}
	return buf_take(&out);
}

TEST(functions_end_where_the_next_one_starts)
{
	CHECK_OWNED(executed_lines("TN:\nSF:a.c\nFN:9,g\nFN:2,a.c:f\nDA:1,1\nDA:3,2,sum\nDA:4,0\n"
				   "DA:10,1\nBRDA:3,0,0,-\nend_of_record\n",
				   0),
		    "/p/a.c:1 -;/p/a.c:3 f;/p/a.c:10 g;");
}

TEST(newer_function_entries_have_an_end_and_may_nest)
{
	CHECK_OWNED(executed_lines("SF:/q/../b.cc\nFN:1,9,_ZN1n5outerEi\nFNL:0,3,4\nFNA:0,1,inner\n"
				   "DA:3,1\nDA:5,1\nDA:12,1\n",
				   0),
		    "/b.cc:3 inner;/b.cc:5 n::outer;/b.cc:12 -;");
}

TEST(a_windows_file_reads_like_a_clean_one)
{
	CHECK_OWNED(executed_lines("\xef\xbb\xbfSF:a.c\r\nDA:1,1\r\nend_of_record", 0),
		    "/p/a.c:1 -;");
}

TEST(counts_below_zero_and_absurd_lines_are_not_executed)
{
	CHECK_OWNED(executed_lines("SF:a.c\nDA:1,-1\nDA:2,18446744073709551615\nDA:0,1\n"
				   "DA:99999999999,1\nDA:3,1e3\n",
				   0),
		    "/p/a.c:3 -;");
}

TEST(a_bad_entry_is_named_by_its_line)
{
	CHECK_OWNED(executed_lines("SF:a.c\nDA:x\n", 0),
		    "line 2 is not valid in an lcov tracefile: DA:x");
	CHECK_OWNED(executed_lines("DA:1,1\n", 0),
		    "line 1 is not valid in an lcov tracefile: DA:1,1");
}

TEST(lines_after_a_crash_did_not_run_unless_a_loop_or_an_earlier_call_ran_them)
{
	CHECK_OWNED(executed_lines("SF:a.c\nFN:1,f\nFN:5,g\nDA:1,1\nDA:2,1\nDA:3,1\nDA:5,1\n", 2),
		    "/p/a.c:1 f;/p/a.c:2 f;/p/a.c:5 g;");
	CHECK_OWNED(executed_lines("SF:a.c\nFN:1,f\nDA:1,1\nDA:2,1\nDA:3,1\nDA:4,2\nDA:5,1\n", 2),
		    "/p/a.c:1 f;/p/a.c:2 f;/p/a.c:3 f;/p/a.c:4 f;");
	CHECK_OWNED(executed_lines("SF:a.c\nFN:1,f\nDA:1,2\nDA:2,1\nDA:3,1\n", 2),
		    "/p/a.c:1 f;/p/a.c:2 f;/p/a.c:3 f;");
}

TEST(a_stack_may_spell_a_path_relatively)
{
	CHECK(source_path_matches("/p/src/a.c", "../src/a.c"));
	CHECK(source_path_matches("/p/src/a.c", "/p/build/../src/a.c"));
	CHECK(!source_path_matches("/p/src/a.c", "rc/a.c"));
	CHECK(!source_path_matches("/p/src/a.c", "/src/a.c"));
}

TEST(huge_line_numbers_in_many_files_cannot_exhaust_memory)
{
	cleanup_catalog struct catalog catalog = { .length = CATALOG_LINE_LIMIT - 150 };
	uint32_t first = catalog_add_file(&catalog, "/p", "a.c");
	uint32_t second = catalog_add_file(&catalog, "/p", "b.c");

	CHECK(catalog_add_line(&catalog, first, 100) != NO_ID);
	CHECK(catalog_add_line(&catalog, second, 100) == NO_ID);
	CHECK(catalog_add_line(&catalog, first, 99) != NO_ID);
}
