#include "analyze/compare/run/fate.h"

#include "base/text.h"

/* The latest word on a case, or NULL. */
static const struct test_case *find_case(const struct test_cases *cases, const char *name)
{
	for (size_t i = cases->count; i-- > 0;)
		if (str_equal(cases->items[i].name, name))
			return &cases->items[i];
	return NULL;
}

/* Whether the log names every case that ran, as some harnesses do only when asked. */
static bool lists_passes(const struct test_cases *cases, const char *harness)
{
	vec_foreach(test, cases)
		if (test->name && test->result == CASE_PASSED && str_equal(test->harness, harness))
			return cases->count < TEST_CASE_LIMIT;
	return false;
}

static enum fate fate_of_case(const char *name, const struct analysis *a, const struct analysis *b)
{
	const struct test_case *then = find_case(&a->cases, name);
	const struct test_case *now = find_case(&b->cases, name);

	vec_foreach(finding, &b->findings)
		if (finding_fails(finding) && str_equal(finding->test, name))
			return FATE_CHANGED;
	if (now && (now->result == CASE_SKIPPED || now->result == CASE_EXPECTED_FAILURE))
		return FATE_SKIPPED;
	if (now && now->result == CASE_PASSED)
		return FATE_GONE;
	if (b->skipped || (then && !now && lists_passes(&b->cases, then->harness) &&
			   (!b->failed || analysis_ran_all_cases(b))))
		return FATE_NOT_RUN;
	return !b->failed || analysis_ran_all_cases(b) ? FATE_GONE : FATE_CHANGED;
}

enum fate fate_without_twin(const struct finding *failure, const struct analysis *a,
			    const struct analysis *b, bool has_new_failure)
{
	if (b->skipped && b->outcome.status == STATUS_SKIPPED)
		return FATE_SKIPPED;
	if (failure->test)
		return fate_of_case(failure->test, a, b);
	if (b->skipped)
		return b->cases.count ? FATE_SKIPPED : FATE_NOT_RUN;
	return !b->failed || (!has_new_failure && analysis_ran_all_cases(b)) ? FATE_GONE
									     : FATE_CHANGED;
}

const char *fate_name(enum fate fate)
{
	static const char *const names[] = {
		[FATE_SAME] = "reproduced",   [FATE_GONE] = "passed",
		[FATE_CHANGED] = "different", [FATE_SKIPPED] = "skipped",
		[FATE_NOT_RUN] = "not-run",
	};

	return names[fate];
}

json_t *fates_to_json(const struct fates *fates)
{
	json_t *list = json_array();

	vec_foreach(item, fates)
		json_append(list, json_pack("{soso soss}", "test", json_text(item->finding->test),
					    "title", json_text(item->finding->title), "group",
					    json_text(item->finding->group), "verdict",
					    fate_name(item->fate)));
	return list;
}
