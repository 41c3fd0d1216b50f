#include "replay/experiments/coverage/split.h"

#include "base/interrupt.h"
#include "replay/cases/only.h"

/* Each record that is listed, and each case, costs a replay. */
#define MOST_RECORDS 20
#define MOST_PASSING_CASES 300

struct splitting {
	struct inputs *inputs;
	const struct changes *changes;
	size_t records;
	size_t passing_cases;
};

static void add_case(struct splitting *splitting, size_t whole, const char *test, bool failed,
		     bool may_pass)
{
	const char *path = splitting->inputs->items[whole].path;

	vec_push(splitting->inputs, (struct input_run){ .path = xstrdup(path),
							.failed = failed,
							.test = xstrdup(test),
							.name = xasprintf("%s: %s", path, test),
							.whole = whole,
							.may_pass = may_pass });
}

static bool holds_any(const char *name, const struct strv *tests)
{
	strv_foreach(test, tests)
		if (case_holds(name, test))
			return true;
	return false;
}

/* Neighbours in a suite are the most alike, so those around the first failure are taken. */
static void add_other_cases(struct splitting *splitting, size_t whole, const struct strv *names,
			    const struct strv *failed, bool may_fail)
{
	size_t room = MOST_PASSING_CASES - splitting->passing_cases, centre = 0;

	while (centre < names->count && !holds_any(names->items[centre], failed))
		centre++;
	size_t end = MIN_OF(names->count, MAX_OF(centre % names->count + room / 2, room));

	for (size_t i = end - MIN_OF(end, room); i < end; i++) {
		if (holds_any(names->items[i], failed))
			continue;
		add_case(splitting, whole, names->items[i], may_fail, may_fail);
		splitting->passing_cases++;
	}
}

static void split_record(struct splitting *splitting, size_t whole)
{
	struct input_run *run = &splitting->inputs->items[whole];
	const struct analysis *analysis = &run->loaded->analysis;
	cleanup_case_selector struct case_selector selector = { 0 };
	cleanup_strv struct strv failed = { 0 };

	if ((analysis->cases.count == 1 && analysis->cases.items[0].result == CASE_PASSED) ||
	    !case_selector_find(run->loaded, &selector))
		return;
	splitting->records++;
	case_selector_list(&selector, run->loaded, splitting->changes);
	if (selector.names.count < 2)
		return;
	cases_list_failed(analysis, &failed);
	if (run->failed && analysis_unfinished_case(analysis))
		strv_push_unique(&failed, analysis_unfinished_case(analysis));
	bool is_unplaced = run->failed && failed.count == 0;
	struct case_selector *kept = run->selector = xcalloc(1, sizeof(*kept));

	*kept = selector;
	selector = (struct case_selector){ 0 };
	strv_foreach(test, &failed)
		add_case(splitting, whole, test, true, false);
	add_other_cases(splitting, whole, &kept->names, &failed, is_unplaced);
}

static void split_records(struct splitting *splitting, size_t count, bool failed)
{
	for (size_t i = 0; i < count && splitting->records < MOST_RECORDS && !interrupt_pending();
	     i++) {
		struct input_run *run = &splitting->inputs->items[i];
		struct error ignored;

		if (run->failed != failed ||
		    (!failed && splitting->passing_cases == MOST_PASSING_CASES) ||
		    input_run_open(run, &ignored) < 0)
			continue;
		split_record(splitting, i);
		input_run_close(&splitting->inputs->items[i]);
	}
}

void inputs_split(struct inputs *inputs, const struct changes *changes)
{
	struct splitting splitting = { .inputs = inputs, .changes = changes };
	size_t count = inputs->count;

	split_records(&splitting, count, true);
	split_records(&splitting, count, false);
}
