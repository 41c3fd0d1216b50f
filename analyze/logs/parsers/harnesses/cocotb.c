/*
 * cocotb: its regression manager's verdicts, and its final table. A traceback follows its verdict
 * in version 1. In version 2 it comes first, and also for a failure that was expected.
 */
#include "analyze/logs/parsers/common/verdict.h"
#include "analyze/logs/parsers/languages/traceback.h"

struct state {
	struct finding finding;
	struct traceback traceback;
	bool in_test;
};

static bool begin(struct finding *finding, const char *text)
{
	const char *message = strstr(text, "cocotb.regression");
	struct fields fields;

	if (!message || strstr(message, " as expected") || strstr(message, " passed: "))
		return false;
	if (!form_match_any(message,
			    LIST_OF("{*} Test Failed: {scope} (result was {type})",
				    "{*} {scope} failed", "{*} {scope} failed: {text}"),
			    &fields))
		return false;
	test_begin(finding, "cocotb", fields.function);
	draft_fill(finding, &fields);
	if (form_match(text, "{time}s {*}", &fields)) {
		fields.time.length++;
		draft_set_text(finding, "time", fields.time);
	}
	return true;
}

/* The table gives a test's module too, which the verdict leaves out before version 2. */
static bool read_table_row(const struct log_line *line, struct scan *scan)
{
	struct fields fields;

	if (!form_match(line_body(line), "** {scope} {_}FAIL {*}**", &fields))
		return false;

	cleanup_free char *name = span_copy(fields.function);

	for (const char *dot = name; (dot = strchr(dot, '.'));)
		if (emitted_any(scan, KIND_TEST, ++dot))
			return true;
	verdict_emit(scan, line, "cocotb", &fields, true);
	return true;
}

static enum parse_result read_manager(struct state *state, const char *text)
{
	if (state->finding.kind)
		return PARSE_ENDED;
	state->in_test = strstr(text, " running ");
	if (begin(&state->finding, text))
		return state->traceback.begun ? PARSE_DONE : PARSE_OPEN;

	cleanup_finding struct finding expected = { 0 };

	traceback_finish(&state->traceback, &expected);
	return PARSE_DONE;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	const char *text = line_body(line);

	if (strstr(text, "cocotb.regression"))
		return read_manager(state, text);
	if (state->finding.kind || state->traceback.begun ||
	    (state->in_test && traceback_begins(text)))
		return traceback_feed(&state->traceback, line);
	return read_table_row(line, scan) ? PARSE_DONE : PARSE_IGNORED;
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;

	(void)cut;
	if (!state->finding.kind && state->traceback.begun)
		python_begin_exception(&state->finding);
	traceback_finish(&state->traceback, &state->finding);
	draft_emit(scan, &state->finding);
}

const struct parser parser_cocotb = {
	.triggers = TRIGGERS("cocotb.regression", "Traceback (most", " FAIL "),
	.state_size = sizeof(struct state),
	.feed = feed,
	.close = close_report,
};
