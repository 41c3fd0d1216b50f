/* The one parser that reads every format which is a table of rules. See rules/format.h. */
#include <limits.h>

#include "analyze/logs/parsers/common/draft.h"
#include "analyze/logs/parsers/table/captured.h"
#include "analyze/logs/scan/scan.h"
#include "base/text.h"

/* A rule's patterns, compiled when they are first needed. */
struct compiled {
	struct pattern *pattern;
	struct pattern *previous;
};

struct state {
	const struct format *format;
	struct compiled *compiled; /* one for each rule */
	struct captures captures;

	unsigned label;		/* of the rule that took the latest line */
	unsigned foreign_lines; /* since that line */
	struct captured context;

	const struct format_rule *start; /* of the open report, or NULL */
	struct captured report;
	uint64_t first_line;
	uint64_t last_line;

	uint64_t run_line; /* where the harness's present run began */
	struct {
		VEC_OF(size_t);
	} emitted;		    /* this format's findings in that run */
	enum case_result output_of; /* the test whose output is being read, or CASE_UNFINISHED */
	size_t next_verdict; /* for two_streams: the findings before this one are accounted for */
};

static void set_format(void *opaque, const struct format *format)
{
	struct state *state = opaque;

	state->format = format;
	state->compiled = xcalloc(format->rule_count, sizeof(*state->compiled));
}

static bool is_within_report(const struct format_rule *rule)
{
	return rule->role != RULE_CONTEXT && rule->role != RULE_START;
}

static bool capture(struct state *state, const char *expression, struct pattern **pattern,
		    const struct log_line *line, struct scan *scan)
{
	struct error err;

	if (!*pattern && pattern_compile(expression, pattern, &err) < 0) {
		scan_warn(scan, "cut: reports of %s were not read: %s", state->format->name,
			  err.message);
		return false;
	}
	return pattern_capture(*pattern, line->text, line->length, &state->captures);
}

/* Leaves the rule's groups in `state->captures`. */
static bool rule_applies(struct state *state, const struct format_rule *rule,
			 const struct log_line *line, struct scan *scan)
{
	struct compiled *compiled = &state->compiled[rule - state->format->rules];

	if ((rule->after && !(rule->after & state->label)) ||
	    (is_within_report(rule) && !state->start) ||
	    (rule->needs_test && !state->context.test) ||
	    (rule->words && !str_contains_any(line->text, rule->words)))
		return false;
	state->captures.count = 0;
	return (!rule->previous || capture(state, rule->previous, &compiled->previous,
					   scan_previous_line(scan), scan)) &&
	       (!rule->pattern || capture(state, rule->pattern, &compiled->pattern, line, scan));
}

/* A test's first failed check stands for it, since the later ones may only follow from that. */
static bool count_as_later_failure(struct state *state, const struct finding *finding,
				   struct scan *scan)
{
	if (!state->emitted.count || !finding->test || finding->weight != WEIGHT_FAILURE)
		return false;

	struct finding *first =
		&scan_findings(scan)->items[state->emitted.items[state->emitted.count - 1]];
	int64_t failures = json_get_integer(first->details, "failures");

	if (!failures || !str_equal(first->test, finding->test))
		return false;
	finding_set_detail(first, "failures", json_integer(failures + 1));
	return true;
}

static bool is_restated(const struct format_rule *start, const struct finding *finding,
			struct scan *scan)
{
	const struct findings *findings = scan_findings(scan);

	/* Past the limit nothing is kept anyway, and the search would only take time. */
	if (!start->restates || findings->count >= FINDING_LIMIT)
		return false;
	if (str_equal(start->restates, ANY_FAILURE))
		return emitted_failure_after(scan, NULL, 0);
	vec_foreach(earlier, findings)
		if (finding_fails(earlier) && str_equal(earlier->kind, start->restates) &&
		    (!finding->test || str_equal(earlier->function, finding->test)))
			return true;
	return false;
}

/* The test of the first verdict in the present program's output that no report explains yet. */
static const char *take_unexplained_test(struct state *state, struct scan *scan)
{
	const struct findings *findings = scan_findings(scan);

	for (size_t i = state->next_verdict; i < findings->count; i++)
		if (findings->items[i].whole_program)
			state->next_verdict = i + 1;
	while (state->next_verdict < findings->count) {
		const struct finding *finding = &findings->items[state->next_verdict++];

		if (finding->weight == WEIGHT_VERDICT && finding->test)
			return finding->test;
	}
	return NULL;
}

static void begin_output(struct state *state, const char *test, enum case_result result,
			 struct scan *scan)
{
	scan_case_begin(scan, state->format->name, test);
	state->output_of = result;
}

static void end_output(struct state *state, struct scan *scan)
{
	if (state->output_of != CASE_UNFINISHED)
		scan_case_end(scan, state->format->name, NULL, state->output_of);
	state->output_of = CASE_UNFINISHED;
}

static void emit_report(struct state *state, bool ended, struct scan *scan)
{
	const struct format_rule *start = take_ptr(state->start);
	const struct format *format = state->format;

	if (!start)
		return;
	if (format->two_streams && !state->report.test)
		state->report.test = xstrdup_or_null(take_unexplained_test(state, scan));

	cleanup_finding struct finding finding =
		captured_take_finding(&state->report, format, start);
	bool is_test = str_equal(finding.kind, KIND_TEST);

	if (is_restated(start, &finding, scan) || count_as_later_failure(state, &finding, scan))
		return;
	finding.first_line = state->first_line;
	finding.last_line = state->last_line;
	if (format->needs_end && !ended)
		draft_cut_off(&finding, "last line");
	if (is_test && !start->verdict)
		finding_set_detail(&finding, "failures", json_integer(1));
	if (start->event == EVENT_OUTPUT_FOLLOWS)
		begin_output(state, finding.test, CASE_FAILED, scan);
	else if (is_test && finding.test)
		scan_case_end(scan, format->name, finding.test, CASE_FAILED);

	const struct finding *stored = scan_emit(scan, &finding);

	if (stored && state->emitted.count < FINDING_LIMIT)
		vec_push(&state->emitted, (size_t)(stored - scan_findings(scan)->items));
}

/* Of one test, or of all if `test` is NULL. */
static void excuse_own_findings(const struct state *state, const char *test, struct scan *scan)
{
	vec_foreach(index, &state->emitted) {
		struct finding *finding = &scan_findings(scan)->items[*index];

		if (!test || str_equal(finding->test, test))
			finding_mark_expected(finding);
	}
}

static void excuse_kinds(const char *const *kinds, const char *test, struct scan *scan)
{
	vec_foreach(finding, scan_findings(scan))
		if (kinds && test && str_equal(finding->test, test) && str_in(finding->kind, kinds))
			finding_mark_expected(finding);
}

static void tell_of_run(struct state *state, const struct format_rule *rule, uint64_t line_number,
			struct scan *scan)
{
	if (rule->event == EVENT_RUN_PASSED)
		excuse_own_findings(state, NULL, scan);
	for (const char *const *kind = rule->excuses; kind && *kind; kind++)
		emitted_mark_expected(scan, *kind, state->run_line);
	if (rule->event != EVENT_RUN_BEGINS)
		scan_cases_counted(scan, rule->event != EVENT_RUN_EMPTY);
	state->run_line = line_number;
	state->emitted.count = 0;
}

static void tell_event(struct state *state, const struct format_rule *rule, const char *test,
		       uint64_t line_number, struct scan *scan)
{
	const char *harness = state->format->name;

	switch (rule->event) {
	case EVENT_NONE:
	case EVENT_OUTPUT_FOLLOWS:
		break;
	case EVENT_TEST_BEGINS:
		scan_case_begin(scan, harness, test);
		break;
	case EVENT_OUTPUT_EXPECTED:
		begin_output(state, test, CASE_EXPECTED_FAILURE, scan);
		break;
	case EVENT_TEST_EXCUSED:
		excuse_own_findings(state, test ?: "", scan);
		excuse_kinds(rule->excuses, test, scan);
		scan_case_end(scan, harness, test, CASE_PASSED);
		break;
	case EVENT_TEST_PASSED:
		scan_case_end(scan, harness, test, CASE_PASSED);
		break;
	case EVENT_TEST_FAILED:
		scan_case_end(scan, harness, test, CASE_FAILED);
		break;
	case EVENT_TEST_SKIPPED:
		scan_case_end(scan, harness, test, CASE_SKIPPED);
		break;
	case EVENT_TEST_EXPECTED:
		excuse_own_findings(state, test ?: "", scan);
		scan_case_end(scan, harness, test, CASE_EXPECTED_FAILURE);
		break;
	case EVENT_SOME_RAN:
		scan_cases_counted(scan, 1);
		break;
	default:
		tell_of_run(state, rule, line_number, scan);
	}
}

static void read_context(struct state *state, const struct format_rule *rule,
			 const struct log_line *line, struct scan *scan)
{
	bool is_about_test = rule->event >= EVENT_TEST_PASSED && rule->event <= EVENT_TEST_EXPECTED;

	if (is_about_test) {
		cleanup(captured_release) struct captured own = { 0 };

		captured_add(&own, &state->captures);
		tell_event(state, rule, own.test ?: state->context.test, line->number, scan);
		return;
	}
	if (!rule->after && rule->event != EVENT_SOME_RAN)
		captured_release(&state->context);
	captured_continue(&state->context, &state->captures);
	tell_event(state, rule, state->context.test, line->number, scan);
}

/* Whether some rule could take a further line of the open report. */
static bool report_may_go_on(const struct state *state)
{
	for (size_t i = 0; i < state->format->rule_count; i++) {
		const struct format_rule *rule = &state->format->rules[i];

		if (is_within_report(rule) && (!rule->after || (rule->after & state->label)))
			return true;
	}
	return false;
}

static void read_report_line(struct state *state, const struct format_rule *rule,
			     const struct log_line *line, struct scan *scan)
{
	if (rule->role == RULE_START) {
		state->start = rule;
		state->first_line = line->number - (rule->previous != NULL);
		captured_inherit(&state->report, &state->context);
	}
	if (rule->role == RULE_FRAME || rule->is_frame)
		captured_add_frame(&state->report, state->format, &state->captures);
	if (rule->role != RULE_FRAME)
		captured_add(&state->report, &state->captures);
	state->report.fatal |= rule->fatal;
	state->last_line = line->number;
	if (rule->role == RULE_END || !report_may_go_on(state))
		emit_report(state, true, scan);
	if (rule->event == EVENT_RUN_ENDS)
		tell_of_run(state, rule, line->number, scan);
}

static enum parse_result pass_foreign_line(struct state *state, struct scan *scan)
{
	if (++state->foreign_lines <= state->format->gap)
		return PARSE_IGNORED;
	emit_report(state, false, scan);
	state->label = 0;
	return PARSE_LEFT;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	const struct format_rule *rule = state->format->rules;
	const struct format_rule *end = rule + state->format->rule_count;

	while (rule < end && !rule_applies(state, rule, line, scan))
		rule++;
	if (rule == end)
		return pass_foreign_line(state, scan);
	if (!is_within_report(rule)) {
		emit_report(state, false, scan);
		end_output(state, scan);
	}
	state->label = rule->label;
	state->foreign_lines = 0;
	if (rule->role == RULE_CONTEXT)
		read_context(state, rule, line, scan);
	else
		read_report_line(state, rule, line, scan);

	bool wants_more = state->start || state->label;

	if (rule->role == RULE_CONTEXT || rule->shared)
		return wants_more ? PARSE_WATCHING : PARSE_LEFT;
	return wants_more ? PARSE_OPEN : PARSE_DONE;
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;

	(void)cut;
	emit_report(state, false, scan);
	state->label = 0;
}

static void finish(void *opaque, struct scan *scan)
{
	struct state *state = opaque;

	end_output(state, scan);
	for (size_t i = 0; i < state->format->rule_count; i++) {
		pattern_free(state->compiled[i].pattern);
		pattern_free(state->compiled[i].previous);
	}
	free(state->compiled);
	vec_release(&state->captures);
	vec_release(&state->emitted);
	captured_release(&state->context);
}

const struct parser parser_of_tables = {
	.state_size = sizeof(struct state),
	.patience = UINT_MAX, /* each format has its own */
	.set_format = set_format,
	.feed = feed,
	.close = close_report,
	.finish = finish,
};
