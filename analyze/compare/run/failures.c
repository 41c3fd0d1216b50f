#include "analyze/compare/run/failures.h"

#include "analyze/compare/sameness/sameness.h"
#include "analyze/logs/scan/scan.h"
#include "base/map.h"
#include "base/text.h"

/* Which later reports of the same test case merely follow from one. */
enum sequel {
	SEQUEL_NONE,
	SEQUEL_SAME_KIND, /* one bug gives many, and which of them appear is chance */
	SEQUEL_ALL,	  /* it leaves the system in a state where anything can fail */
};

/* A kind without a row is SEQUEL_NONE, and has neither flag. */
static const struct kind_rule {
	const char *kind;
	enum sequel sequel;
	bool survived;
	bool blames_code;
} kind_rules[] = {
	{ KIND_ERROR, .sequel = SEQUEL_SAME_KIND },
	{ KIND_PATTERN, .sequel = SEQUEL_SAME_KIND },
	{ KIND_TEST, .sequel = SEQUEL_SAME_KIND },
	{ "hdl", .sequel = SEQUEL_ALL, .blames_code = true },

	{ "asan", .sequel = SEQUEL_ALL, .blames_code = true },
	{ "hwasan", .sequel = SEQUEL_ALL, .blames_code = true },
	{ "msan", .sequel = SEQUEL_ALL, .blames_code = true },
	{ "valgrind", .sequel = SEQUEL_SAME_KIND, .blames_code = true },
	{ "tsan", .sequel = SEQUEL_SAME_KIND, .blames_code = true },
	{ "consan", .sequel = SEQUEL_SAME_KIND, .blames_code = true },
	{ "ubsan", .survived = true, .blames_code = true },

	{ "warning", .survived = true },
	{ "lockdep", .survived = true, .blames_code = true },
	{ "kcsan", .sequel = SEQUEL_SAME_KIND, .survived = true, .blames_code = true },
	{ "kmemleak", .sequel = SEQUEL_SAME_KIND, .survived = true, .blames_code = true },
	{ "kasan", .sequel = SEQUEL_ALL, .blames_code = true },
	{ "kmsan", .sequel = SEQUEL_ALL, .blames_code = true },
	{ "kfence", .sequel = SEQUEL_ALL, .blames_code = true },
	{ "oops", .sequel = SEQUEL_ALL },
	{ "bug", .sequel = SEQUEL_ALL },
	{ "hung-task", .sequel = SEQUEL_ALL },
	{ "lockup", .sequel = SEQUEL_ALL },
	{ "rcu-stall", .sequel = SEQUEL_ALL },
};

static const struct kind_rule *rule_of(const struct finding *finding)
{
	static const struct kind_rule plain;

	array_foreach(rule, kind_rules)
		if (str_equal(rule->kind, finding->kind))
			return rule;
	return &plain;
}

bool finding_is_reported_failure(const struct finding *finding)
{
	return finding_fails(finding) && !(finding->log && log_is_own(finding->log));
}

bool finding_is_bare_verdict(const struct finding *finding)
{
	return finding->weight == WEIGHT_VERDICT && !finding->function;
}

bool finding_is_taken_crash(const struct finding *finding)
{
	return finding && str_equal(finding->kind, KIND_CRASH) && finding->stacks.count;
}

bool finding_is_survived(const struct finding *finding)
{
	return rule_of(finding)->survived && !finding->fatal;
}

bool finding_blames_code(const struct finding *finding)
{
	return finding_fails(finding) && rule_of(finding)->blames_code &&
	       finding_has_place(finding);
}

static bool is_named_verdict(const struct finding *finding)
{
	return finding->weight == WEIGHT_VERDICT && finding->test &&
	       str_equal(finding->kind, KIND_TEST) && finding->function;
}

static bool gives_reason(const struct finding *finding)
{
	return finding_is_reported_failure(finding) && finding->weight == WEIGHT_FAILURE;
}

/* A report that only a runner has claimed, for its program, may yet belong to a case within. */
static bool has_own_case(const struct finding *finding)
{
	return finding->test && (!finding->whole_program || finding->weight == WEIGHT_VERDICT);
}

static void give_to(struct finding *finding, const struct finding *verdict)
{
	str_replace(&finding->test, xstrdup(verdict->test));
	finding->whole_program = verdict->whole_program;
}

/* A program's output is its own, but what precedes a case may be older, and harmless. */
static bool explains(const struct finding *finding, const struct finding *verdict)
{
	return gives_reason(finding) &&
	       (has_own_case(finding) || verdict->whole_program ||
		(!finding_is_survived(finding) && !str_equal(finding->kind, KIND_ERROR)));
}

/* Whether `finding` is a verdict of the same rank as `verdict`, or in another log. */
static bool bounds_output(const struct finding *finding, const struct finding *verdict)
{
	if (!str_equal(finding->log, verdict->log))
		return true;
	if (verdict->whole_program)
		return is_named_verdict(finding) && finding->whole_program;
	return has_own_case(finding) && !str_equal(finding->test, verdict->test);
}

/* Goes from the verdict in steps of 1 or -1. Returns whether any report there explains it. */
static bool attach_towards(struct findings *findings, struct finding *verdict, ptrdiff_t step)
{
	bool explained = false;

	for (ptrdiff_t i = verdict - findings->items + step; i >= 0 && (size_t)i < findings->count;
	     i += step) {
		struct finding *finding = &findings->items[i];

		if (bounds_output(finding, verdict))
			break;
		if (is_named_verdict(finding) && verdict->whole_program) {
			explained = true;
		} else if (explains(finding, verdict)) {
			explained = true;
			if (verdict->whole_program ? !finding->test : !has_own_case(finding))
				give_to(finding, verdict);
		}
	}
	return explained;
}

/* `ctest -V` shows a program's output before its verdict, and --output-on-failure after. */
static bool output_comes_first(const struct findings *findings)
{
	vec_foreach(finding, findings) {
		if (is_named_verdict(finding) && finding->whole_program)
			break;
		if (gives_reason(finding) || is_named_verdict(finding))
			return true;
	}
	return false;
}

/* Go's "example.org/shop.TestTotal.func1" is code of the test "TestTotal/two_items". */
static bool runs_test_function(const struct finding *finding, const char *test)
{
	size_t length = strcspn(test, "/");

	vec_foreach(stack, &finding->stacks)
		vec_foreach(frame, stack)
			for (const char *dot = frame->function; dot && (dot = strchr(dot, '.'));)
				if (!strncmp(++dot, test, length) && strchr(".", dot[length]))
					return true;
	return false;
}

/* A report may stand apart from its test's verdict, and name the test as its thread or a frame. */
static bool attach_by_name(struct findings *findings, const struct finding *verdict)
{
	bool is_go = str_equal(json_get_string(verdict->details, "harness"), "go");
	bool explained = false;

	vec_foreach(finding, findings) {
		if (has_own_case(finding) || !gives_reason(finding))
			continue;
		if (is_go ? runs_test_function(finding, verdict->test)
			  : str_equal(json_get_string(finding->details, "thread"), verdict->test)) {
			give_to(finding, verdict);
			explained = true;
		}
	}
	return explained;
}

static void mark_reports_of_program(struct findings *findings, const struct finding *verdict)
{
	vec_foreach(finding, findings)
		if (!str_equal(finding->kind, KIND_TEST) && str_equal(finding->test, verdict->test))
			finding->whole_program = true;
}

void failures_attach_reports(struct findings *findings)
{
	ptrdiff_t program_step = output_comes_first(findings) ? -1 : 1;

	vec_foreach(verdict, findings)
		if (is_named_verdict(verdict) && verdict->whole_program)
			mark_reports_of_program(findings, verdict);
	vec_foreach(verdict, findings)
		if (verdict->test && !verdict->whole_program && str_equal(verdict->kind, KIND_TEST))
			verdict->explained =
				attach_by_name(findings, verdict) && is_named_verdict(verdict);
	vec_foreach(verdict, findings)
		if (is_named_verdict(verdict) && !verdict->whole_program)
			verdict->explained |= attach_towards(findings, verdict, -1);
	vec_foreach(verdict, findings)
		if (is_named_verdict(verdict) && verdict->whole_program)
			verdict->explained = attach_towards(findings, verdict, program_step);
}

bool failure_ends_run(const struct analysis *analysis, const struct finding *finding)
{
	const struct test_case *own = NULL;

	if (!finding->fatal || finding->whole_program)
		return false;
	vec_foreach(test, &analysis->cases) {
		if (test->name && str_equal(test->name, finding->test))
			own = test;
		else if (own && test->result == CASE_PASSED &&
			 str_equal(test->harness, own->harness))
			return false;
	}
	return true;
}

/* Whether the log gives a verdict on the case. */
static bool has_ended(const struct test_cases *cases, const char *name)
{
	vec_foreach(test, cases)
		if (test->last_line && str_equal(test->name, name))
			return true;
	return false;
}

/*
 * What belongs to no case stays, unless this one has a failure of its own. Where other cases
 * failed, the exit status says nothing of this one, unless it ended the run.
 */
void failures_narrow(struct analysis *analysis, const char *test)
{
	const char *unfinished = analysis_unfinished_case(analysis);
	bool ended_run = str_equal(unfinished, test);
	bool died_elsewhere = unfinished && !ended_run && outcome_is_failure(&analysis->outcome);
	bool has_own = false, any_left = false, any_dropped = false;

	analysis->is_narrowed = true;
	vec_foreach(finding, &analysis->findings)
		has_own |= finding_fails(finding) && str_equal(finding->test, test);
	vec_foreach(finding, &analysis->findings) {
		bool of_case = finding->test && (!finding->whole_program || has_own ||
						 has_ended(&analysis->cases, test));

		if (!finding_is_reported_failure(finding) || str_equal(finding->test, test))
			continue;
		if (!of_case && !has_own && finding->weight != WEIGHT_VERDICT) {
			any_left = true;
			continue;
		}
		finding->weight = WEIGHT_CONTEXT;
		any_dropped |= of_case || has_own;
		died_elsewhere |= of_case && failure_ends_run(analysis, finding);
	}
	if (ended_run || !(any_dropped || died_elsewhere))
		return;
	analysis->outcome =
		has_own || any_left ? (struct outcome){ 0 } : outcome_from_shell_status(0);
	if (died_elsewhere && !has_own && !any_left && !has_ended(&analysis->cases, test))
		analysis->outcome = outcome_from_shell_status(STATUS_SKIPPED);
}

bool failure_of_unfinished_case(const struct analysis *analysis, struct finding *ret)
{
	const char *name = analysis_unfinished_case(analysis);

	if (!name || !outcome_is_failure(&analysis->outcome))
		return false;
	uint64_t line = analysis->cases.items[analysis->cases.count - 1].first_line;
	cleanup_free char *ending = outcome_describe(&analysis->outcome);

	*ret = (struct finding){
		.kind = KIND_TEST,
		.type = xstrdup("unfinished"),
		.function = xstrdup(name),
		.test = xstrdup(name),
		.title = xasprintf("%s did not finish: %s", name, ending),
		.cause = xstrdup(outcome_was_cut_short(&analysis->outcome) ? "cut short" : ending),
		.weight = WEIGHT_VERDICT,
		.fatal = true,
		.count = 1,
		.first_line = line,
		.last_line = line,
	};
	return true;
}

void failures_add_unfinished(struct analysis *analysis)
{
	const char *name = analysis_unfinished_case(analysis);
	struct finding unfinished;
	bool others_failed = false;

	vec_foreach(finding, &analysis->findings) {
		if (!finding_is_reported_failure(finding) || !finding->test)
			continue;
		if (str_equal(finding->test, name))
			return;
		others_failed = true;
	}
	if (others_failed && failure_of_unfinished_case(analysis, &unfinished))
		vec_push(&analysis->findings, unfinished);
}

/* How well a finding names a failure; 0 if not at all. */
static int rank(const struct finding *finding)
{
	if (finding->log && log_is_own(finding->log))
		return finding_is_taken_crash(finding) ||
				       (finding->line && !str_equal(finding->kind, KIND_INJECTION))
			       ? 2
			       : 0;
	if (!finding_fails(finding))
		return 0;
	if (finding->weight == WEIGHT_VERDICT)
		return finding->function && !finding->explained ? 3 : 1;
	if (str_equal(finding->kind, KIND_ERROR))
		return finding->test ? 4 : 3;
	/* Many a board prints a kernel warning at each boot. */
	return str_equal(finding->kind, "warning") && !finding->fatal ? 5 : 6;
}

static const struct finding *better(const struct finding *best, const struct finding *finding)
{
	/* Programs log errors that they survive, but a test bench's first error is the cause. */
	if (best && str_equal(best->kind, KIND_ERROR) && str_equal(finding->kind, "hdl"))
		return best;
	return rank(finding) > (best ? rank(best) : 0) ? finding : best;
}

/* The findings of one test case, or those of none. */
struct unit {
	const struct finding *best;
	struct strv cascading_kinds;
	bool is_spoiled;
	bool has_fatal;
	bool has_reason; /* a finding that is no mere verdict */
	bool only_leaks;
};

static bool is_required(struct unit *unit, const struct finding *finding)
{
	enum sequel sequel = rule_of(finding)->sequel;
	bool follows = unit->is_spoiled || strv_contains(&unit->cascading_kinds, finding->kind);
	bool ends_first = finding->fatal && !unit->has_fatal;

	if (finding->weight == WEIGHT_VERDICT)
		return finding == unit->best && !finding->explained;
	unit->only_leaks = finding->leak != LEAK_NONE && (unit->only_leaks || !unit->has_reason);
	follows = finding->leak == LEAK_NONE
			  ? follows
			  : unit->has_reason && !(unit->only_leaks && finding->leak == LEAK_DIRECT);
	unit->has_reason = true;
	unit->has_fatal |= finding->fatal;
	unit->is_spoiled |= sequel == SEQUEL_ALL;
	if (sequel == SEQUEL_SAME_KIND)
		strv_push_unique(&unit->cascading_kinds, finding->kind);
	return !follows || ends_first;
}

struct units {
	VEC_OF(struct unit);
	struct map by_test;
};

static void units_release(struct units *units)
{
	vec_foreach(unit, units)
		strv_release(&unit->cascading_kinds);
	vec_release(units);
	map_release(&units->by_test);
}

static struct unit *unit_of(struct units *units, const struct finding *finding)
{
	bool is_new;
	struct map_entry *entry = map_add(&units->by_test, finding->test ?: "", &is_new);

	if (is_new) {
		entry->index = units->count;
		vec_push(units, { 0 });
	}
	return &units->items[entry->index];
}

/* Outside test cases, only what has a place is a failure beside the one that names the run. */
static bool is_further_failure(const struct unit *unit, const struct finding *finding)
{
	if (finding->test)
		return finding == unit->best && !finding->explained;
	return finding->required && finding->weight == WEIGHT_FAILURE &&
	       finding_has_place(finding) &&
	       (finding == unit->best || finding_is_survived(finding));
}

void failures_collect(struct analysis *analysis)
{
	cleanup(units_release) struct units units = { 0 };
	const struct finding *reported = NULL;

	vec_foreach(finding, &analysis->findings) {
		analysis->primary = better(analysis->primary, finding);
		if (finding_is_reported_failure(finding)) {
			struct unit *unit = unit_of(&units, finding);

			unit->best = better(unit->best, finding);
			reported = better(reported, finding);
		}
	}
	if (!reported)
		return;
	vec_push(&analysis->failures, reported);
	vec_foreach(finding, &analysis->findings) {
		if (!finding_is_reported_failure(finding))
			continue;
		struct unit *unit = unit_of(&units, finding);

		finding->required = is_required(unit, finding) && !finding_is_bare_verdict(finding);
		finding->required |= finding == reported;
		if (finding != reported && is_further_failure(unit, finding))
			vec_push(&analysis->failures, finding);
	}
}
