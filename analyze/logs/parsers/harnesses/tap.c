/*
 * The Test Anything Protocol, and the kernel's KTAP. A subtest's lines are indented, or under
 * kselftest's runner commented, and come before the result of the test that holds it.
 */
#include <limits.h>

#include "analyze/logs/parsers/common/verdict.h"
#include "analyze/logs/parsers/harnesses/tap_details.h"
#include "analyze/logs/reader/shape.h"

#define HARNESS "tap"

/* An "ok" or "not ok" line. */
struct result {
	bool ok;
	long number;
	const char *description; /* with its directive */
	size_t name_length;
	const char *directive; /* the word after "#", or "" */
};

struct state {
	/* The latest "not ok", while its details may follow. */
	struct finding finding;
	struct tap_yaml yaml;
	bool in_yaml;
	bool excused;	/* TODO or SKIP: its details are read, and then dropped */
	bool explained; /* by a subtest or a check, so it is kept only if it has a place */

	unsigned lines_to_wait; /* for another line of TAP */
	uint64_t result_line;	/* of the latest result or suite's heading */
	size_t failed_depth;	/* of the deepest failure that no test around it has ended on */
	bool in_kselftest;	/* so comments hold a program's own TAP */
	bool is_ktap;
	char *kunit_suite;

	/* Only the outermost plan is checked, and only if it comes first. */
	uint64_t plan_line;
	long plan;
	long missing; /* summed over the plans, since several programs may print at once */
	bool has_unplanned;
	bool may_stop;
};

static size_t depth_of(const struct log_line *line)
{
	size_t depth = strspn(line->text, " \t");

	for (const char *at = line->text; at - line->whole >= 2 && str_starts(at - 2, "# ");
	     at -= 2)
		depth += 2;
	return depth;
}

static bool read_result(const char *text, struct result *ret)
{
	const char *rest = str_after(text, "ok") ?: str_after(text, "not ok");

	if (!rest || (*rest && *rest != ' '))
		return false;
	*ret = (struct result){ .ok = *text == 'o', .number = strtol(rest, NULL, 10) };
	rest = skip_blanks(rest);
	rest = skip_blanks(shape_skip(rest, "#") ?: rest);
	ret->description = str_after(rest, "- ") ?: rest;

	const char *hash =
		*ret->description == '#' ? ret->description : strstr(ret->description, " #");

	ret->directive = hash ? hash + strspn(hash, " #") : "";
	ret->name_length = hash ? (size_t)(hash - ret->description) : strlen(ret->description);
	return true;
}

static bool has_directive(const struct result *result, const char *word)
{
	return !strncasecmp(result->directive, word, strlen(word));
}

/* Any other "#" is part of the name. */
static bool has_known_directive(const struct result *result)
{
	static const char *const words[] = { "todo", "skip", "xfail", "time", "in ", "exit=" };

	array_foreach(word, words)
		if (has_directive(result, *word))
			return true;
	return false;
}

/* GLib puts its message after the test's path, and bats the time that it took. */
static void name_test(struct finding *finding, const struct result *result)
{
	cleanup_free char *escaped = xstrndup(
		result->description,
		has_known_directive(result) ? result->name_length : strlen(result->description));
	cleanup_free char *name = str_substitute(escaped, "\\#", "#");
	struct fields fields;

	if (*name == '/' && form_match(name, "{scope} - {text}", &fields))
		finding->message = span_copy(fields.text);
	else if (!form_match_any(name,
				 LIST_OF("{function} in {number}ms", "{function} in {number}sec"),
				 &fields))
		fields = (struct fields){ .function = span_of(name) };
	test_begin(finding, HARNESS, fields.function);
}

static void end_failure(struct state *state, struct scan *scan)
{
	if (state->excused || state->yaml.only_subtests_failed ||
	    (state->explained && state->finding.weight == WEIGHT_VERDICT))
		finding_release(&state->finding);
	draft_emit(scan, &state->finding);
	state->yaml = (struct tap_yaml){ 0 };
	state->in_yaml = false;
}

/*
 * KASAN fails the KUnit case in which it reports, unless the case expected that. The other
 * sanitizers do not, so only the suite that is named after one can excuse its reports.
 */
static void excuse_kernel_reports(const struct state *state, struct scan *scan)
{
	static const char *const sanitizers[] = { "kcsan", "kfence", "kmsan", "ubsan" };

	emitted_mark_expected(scan, "kasan", state->result_line);
	array_foreach(sanitizer, sanitizers)
		if (str_starts(state->kunit_suite, *sanitizer))
			emitted_mark_expected(scan, *sanitizer, state->result_line);
}

static void count_result(struct state *state, const struct result *result)
{
	state->has_unplanned = !state->missing;
	state->missing -= state->missing > 0;
	/* A cut log loses results before the last. A kselftest that skips leaves at once. */
	state->may_stop = result->number == state->plan || has_directive(result, "skip");
}

static void take_result(struct state *state, const struct result *result,
			const struct log_line *line, struct scan *scan)
{
	struct finding *finding = &state->finding;
	bool skipped = has_directive(result, "skip"), todo = has_directive(result, "todo");
	size_t depth = depth_of(line);

	name_test(finding, result);
	finding->weight = WEIGHT_VERDICT;
	finding->first_line = finding->last_line = line->number;
	scan_case_end(scan, HARNESS, finding->test,
		      skipped	   ? CASE_SKIPPED
		      : result->ok ? CASE_PASSED
		      : todo	   ? CASE_EXPECTED_FAILURE
				   : CASE_FAILED);
	state->excused = skipped || todo;
	state->explained = state->failed_depth > depth ||
			   ((state->kunit_suite || state->in_kselftest) &&
			    emitted_failure_after(scan, KIND_TEST, state->result_line));
	state->failed_depth =
		result->ok || state->excused ? MIN_OF(state->failed_depth, depth) : depth;
	if (result->ok && state->kunit_suite)
		excuse_kernel_reports(state, scan);
	if (result->ok)
		finding_release(finding);
	if (!depth)
		count_result(state, result);
	state->result_line = line->number;
}

static bool read_plan(struct state *state, const struct log_line *line, struct scan *scan)
{
	const char *text = line_body(line), *end = shape_skip(text, "1..#");

	if (!end || (*end && !str_starts(end, " #")))
		return false;
	if (depth_of(line))
		return true;
	state->plan = MIN_OF(strtol(text + strlen("1.."), NULL, 10), INT_MAX);
	if (!state->plan)
		scan_cases_counted(scan, 0);
	if (!state->has_unplanned && state->plan) {
		state->missing += state->plan;
		state->plan_line = line->number;
		state->may_stop = false;
	}
	state->has_unplanned = false;
	return true;
}

static bool read_heading(struct state *state, const struct log_line *line)
{
	const char *text = line_body(line);
	const char *suite = str_after(text, "# Subtest: ");

	if (str_starts(text, "TAP version ") || str_starts(text, "KTAP version ")) {
		state->has_unplanned &= depth_of(line) > 0;
	} else if (line->commented && str_starts(text, "selftests: ")) {
		state->in_kselftest = true;
	} else if (suite && (line->kernel || state->is_ktap)) {
		/* A case with parameters has such a heading too, further in. */
		if (depth_of(line) <= strlen("    "))
			str_replace(&state->kunit_suite, xstrdup(suite));
		state->result_line = line->number;
	} else {
		return line->commented && str_starts(text, "random seed: R02S");
	}
	state->is_ktap |= *text == 'K';
	return true;
}

static void bail_out(struct state *state, const char *reason, const struct log_line *line,
		     struct scan *scan)
{
	struct fields fields = { .type = span_of("Bail out!"), .text = span_of(reason) };

	state->missing = 0;
	if (*reason || !emitted_any(scan, KIND_TEST, NULL))
		verdict_emit(scan, line, HARNESS, &fields, false);
}

static bool read_details(struct state *state, const struct log_line *line, struct scan *scan)
{
	const char *text = line_body(line);

	if (!state->in_yaml && !str_equal(text, "---") &&
	    !tap_read_comment(&state->finding, *text == '#' ? skip_blanks(text + 1) : text))
		return false;
	state->finding.last_line = line->number;
	if (state->in_yaml && str_equal(text, "..."))
		end_failure(state, scan);
	else if (state->in_yaml)
		tap_read_yaml(&state->yaml, &state->finding, text);
	else
		state->in_yaml = str_equal(text, "---");
	return true;
}

/* Returns whether the line is TAP's. */
static bool read_line(struct state *state, const struct log_line *line, struct scan *scan)
{
	const char *text = line_body(line), *reason = str_after(text, "Bail out!");
	bool is_quoted = line->commented && !state->in_kselftest;
	struct result result;

	if (!is_quoted && read_result(text, &result)) {
		end_failure(state, scan);
		/* A plan is too short a word to wake us. */
		if (result.number == 1 && state->plan_line + 1 != line->number && !state->missing)
			read_plan(state, scan_previous_line(scan), scan);
		take_result(state, &result, line, scan);
	} else if (!is_quoted && reason) {
		end_failure(state, scan);
		bail_out(state, reason, line, scan);
	} else if (!is_quoted && read_plan(state, line, scan)) {
		end_failure(state, scan);
	} else {
		return (state->finding.kind && read_details(state, line, scan)) ||
		       read_heading(state, line);
	}
	return true;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;

	if (read_line(state, line, scan)) {
		state->lines_to_wait = DEFAULT_PATIENCE;
		return PARSE_OPEN;
	}
	if (state->lines_to_wait && --state->lines_to_wait)
		return PARSE_IGNORED;
	end_failure(state, scan);
	return state->missing ? PARSE_IGNORED : PARSE_LEFT;
}

static void emit_broken_plan(const struct state *state, struct scan *scan)
{
	struct finding finding = { .weight = WEIGHT_VERDICT,
				   .type = xstrdup("broken plan"),
				   .first_line = state->plan_line,
				   .last_line = state->plan_line };

	test_begin(&finding, HARNESS, span_of(NULL));
	finding.message = xasprintf("%ld of the planned tests gave no result", state->missing);
	finding.title = xstrdup(finding.message);
	draft_emit(scan, &finding);
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;

	(void)cut;
	end_failure(state, scan);
	/* After a crash or a failed test, the missing results are no news. */
	if (state->missing && !state->may_stop && scan_log_has_ended(scan) &&
	    !emitted_failure_after(scan, NULL, state->plan_line))
		emit_broken_plan(state, scan);
	state->missing = 0;
}

static void finish(void *opaque, struct scan *scan)
{
	struct state *state = opaque;

	(void)scan;
	free(state->kunit_suite);
}

const struct parser parser_tap = {
	.triggers = TRIGGERS("not ok", "ok 1 ", "Bail out!", "TAP version ",
			     "# Subtest: ", "# selftests: ", "random seed: R02S"),
	.state_size = sizeof(struct state),
	.patience = UINT_MAX, /* it waits for each result that was planned */
	.feed = feed,
	.close = close_report,
	.finish = finish,
};
