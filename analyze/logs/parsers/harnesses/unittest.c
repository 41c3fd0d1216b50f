/* Python's unittest: a heading that names the test, a rule, and a traceback. */
#include "analyze/logs/parsers/common/verdict.h"
#include "analyze/logs/parsers/languages/traceback.h"

struct state {
	struct finding finding;
	struct traceback traceback;
	uint64_t run_line; /* where the previous run ended */
	bool counted;	   /* "Ran 3 tests" was printed, and "OK" may follow */
};

static bool begin(struct finding *finding, const char *text)
{
	struct fields fields;

	text = str_after(text, "FAIL: ") ?: str_after(text, "ERROR: ");
	if (!text || !form_match(text, "{scope} ({file}){text}", &fields) ||
	    !memchr(fields.file.start, '.', fields.file.length) ||
	    !form_match_any(text, LIST_OF("test{*}", "setUp{*}", "tearDown{*}", "{*}(unittest.{*}"),
			    NULL))
		return false;

	/* Since 3.11 the part in brackets ends with the method's name too. */
	cleanup_free char *method = span_copy(fields.function);
	cleanup_free char *owner = span_copy(fields.file);
	cleanup_free char *name =
		str_ends(owner, method) ? xstrdup(owner) : xasprintf("%s.%s", owner, method);

	test_begin(finding, "unittest", span_of(name));
	draft_set_text(finding, "parameter", fields.text);
	return true;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	const char *text = line_body(line);
	bool rule = str_starts(text, "--------") || str_starts(text, "========");
	struct fields fields;

	if (state->counted) {
		if (!*text)
			return PARSE_OPEN;
		/* Tracebacks that passing tests logged. */
		if (form_match_any(text, LIST_OF("OK", "OK ({*})"), NULL))
			emitted_excuse(scan, "exception", state->run_line);
		if (strstr(text, "skipped="))
			scan_cases_counted(scan, 0);
		state->run_line = line->number;
		return PARSE_ENDED;
	}
	if (state->finding.kind)
		return rule && state->traceback.type ? PARSE_ENDED
						     : traceback_feed(&state->traceback, line);
	state->counted = form_match(text, "Ran {number} test{*} in {*}s", &fields);
	if (state->counted)
		scan_cases_counted(scan, (uint64_t)span_number(fields.number));
	return state->counted || begin(&state->finding, text) ? PARSE_OPEN : PARSE_IGNORED;
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;

	(void)cut;
	traceback_finish(&state->traceback, &state->finding);
	draft_emit(scan, &state->finding);
	state->counted = false;
}

const struct parser parser_unittest = {
	.triggers = TRIGGERS("FAIL: ", "ERROR: ", " test in ", " tests in "),
	.state_size = sizeof(struct state),
	.feed = feed,
	.close = close_report,
};
