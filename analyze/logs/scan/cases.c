/* Follows the test cases of a log, and gives each finding to the case that printed it. */
#include "analyze/logs/scan/internal.h"
#include "base/text.h"

/* How many cases back the one that ends, or that holds a late finding, is looked for. */
#define CASE_REACH 64

static size_t reach_start(const struct test_cases *cases)
{
	return cases->count - MIN_OF(cases->count, CASE_REACH);
}

static struct test_case *add_case(struct scan *scan, const char *harness, const char *name)
{
	struct test_cases *cases = &scan->result->cases;

	flood_interrupt(&scan->flood);
	/* Past the limit the last place is used again, so that the running case is still known. */
	if (cases->count == TEST_CASE_LIMIT) {
		cases->count--;
		free(cases->items[cases->count].harness);
		free(cases->items[cases->count].name);
	}
	return vec_push(cases, (struct test_case){ .harness = xstrdup(harness),
						   .name = xstrdup_or_null(name) });
}

/* The harness's latest case, if it is still running. */
static struct test_case *running_case(struct test_cases *cases, const char *harness)
{
	for (size_t i = cases->count; i-- > reach_start(cases);)
		if (str_equal(cases->items[i].harness, harness))
			return cases->items[i].last_line ? NULL : &cases->items[i];
	return NULL;
}

static bool holds_line(const struct test_case *test, uint64_t line)
{
	return test->first_line && test->first_line <= line &&
	       (!test->last_line || line <= test->last_line);
}

static void give_to_case(struct finding *finding, const struct test_case *test)
{
	if (!finding->test)
		finding->test = xstrdup_or_null(test->name);
	if (test->result == CASE_EXPECTED_FAILURE && finding_fails(finding))
		finding_mark_expected(finding);
}

/* A line that ends one case's output and begins the next one's belongs to the next. */
static void give_up_line(struct test_case *latest, uint64_t line)
{
	if (latest->first_line && latest->last_line == line)
		latest->last_line = MAX_OF(line - 1, latest->first_line);
}

void scan_case_begin(struct scan *scan, const char *harness, const char *name)
{
	struct test_cases *cases = &scan->result->cases;
	struct test_case *previous = running_case(cases, harness);

	if (cases->count > 0)
		give_up_line(&cases->items[cases->count - 1], scan->line_number);
	if (previous && !previous->name) {
		previous->name = xstrdup_or_null(name);
		previous->first_line = scan->line_number;
		return;
	}
	if (previous)
		previous->last_line = MAX_OF(scan->line_number - 1, previous->first_line);
	add_case(scan, harness, name)->first_line = scan->line_number;
}

void scan_case_end(struct scan *scan, const char *harness, const char *name,
		   enum case_result result)
{
	struct test_cases *cases = &scan->result->cases;
	struct findings *findings = &scan->result->findings;
	struct test_case *test = running_case(cases, harness);

	if (!test || (name && test->name && !str_equal(name, test->name)))
		test = add_case(scan, harness, name);
	else if (!test->name)
		test->name = xstrdup_or_null(name);
	test->result = result;
	test->last_line = scan->line_number;
	cases->any_ran |= result != CASE_SKIPPED;
	cases->any_left_out |= result == CASE_SKIPPED;
	if (!test->first_line)
		return;
	vec_foreach(finding, findings)
		if (holds_line(test, finding->first_line))
			give_to_case(finding, test);
}

void scan_cases_counted(struct scan *scan, uint64_t ran)
{
	scan->result->cases.any_ran |= ran > 0;
	scan->result->cases.any_left_out |= ran == 0;
}

void cases_take_finding(struct scan *scan, struct finding *finding)
{
	const struct test_cases *cases = &scan->result->cases;

	for (size_t i = cases->count; i-- > reach_start(cases);)
		if (holds_line(&cases->items[i], finding->first_line))
			give_to_case(finding, &cases->items[i]);
}
