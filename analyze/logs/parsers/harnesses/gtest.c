/* GoogleTest: one finding for each failed test, at its first failed expectation. */
#include "analyze/logs/parsers/common/values.h"
#include "analyze/logs/parsers/common/verdict.h"
#include "analyze/logs/reader/shape.h"

#define MESSAGE_LINES 12
#define TITLE_WIDTH 160

struct state {
	struct finding finding;
	char *running; /* a test, or the suite that is being set up */
	bool in_test;
	unsigned failures;
	unsigned message_lines; /* how many more may belong to the first failure */
	bool explanation_follows;
};

static bool match_failed(const char *text, struct fields *fields)
{
	return form_match_any(text,
			      LIST_OF("{*}[  FAILED  ] {scope}, where {id} ({number} ms)",
				      "{*}[  FAILED  ] {scope}, where {id}",
				      "{*}[  FAILED  ] {scope} ({number} ms)",
				      "{*}[  FAILED  ] {scope}: SetUpTestSuite {*}",
				      "{*}[  FAILED  ] {scope}"),
			      fields);
}

static bool match_failure(const char *text, struct fields *fields)
{
	return form_match_any(text,
			      LIST_OF("{path}:{line}: Failure", "{*}unknown file: Failure",
				      "{path}({line}): Failure"),
			      fields);
}

/* An operand is indented by two, but a line's prefix may have taken one of the blanks. */
static bool is_operand(const struct finding *finding, const char *text)
{
	size_t indent = strspn(text, " ");

	return (indent == 1 || indent == 2) && !strstr(finding->message ?: "", "With diff:");
}

/* The check is the code that was expected to hold, without the values that it met. */
static void add_to_check(struct finding *finding, const char *text)
{
	const char *values = strstr(text, ", actual: ") ?: strstr(text, ", which exceeds");

	if (!finding->check) {
		struct fields fields;

		if (form_match(text, "The difference between {text} is {*}, which exceeds{*}",
			       &fields))
			finding->check = span_copy(fields.text);
		else
			finding->check =
				xstrndup(text, values ? (size_t)(values - text) : strlen(text));
	} else if (str_equal(finding->check, "Failed") ||
		   (str_starts(finding->check, "Expected equality") && is_operand(finding, text)) ||
		   str_starts(skip_blanks(text), "To be equal to: ")) {
		str_replace(&finding->check, xasprintf("%s %s", finding->check, skip_blanks(text)));
		/* These numbers are source code, so they tell causes apart too. */
		if (str_starts(finding->check, "Expected equality"))
			str_replace(&finding->cause, xstrdup(finding->check));
	}
}

/* gtest prints integers in decimal, so outside a string a long hexadecimal number is a pointer. */
static char *without_pointers(struct span values)
{
	struct buf out = { 0 };
	bool quoted = false;

	for (const char *at = values.start; at < values.start + values.length;) {
		if (!quoted && shape_skip(at, "0xfffff")) {
			buf_add_str(&out, "<address>");
			at += 2 + strspn(at + 2, "0123456789abcdefABCDEF");
		} else {
			quoted ^= *at == '"';
			buf_add_char(&out, *at++);
		}
	}
	return buf_take(&out);
}

static void add_to_values(struct state *state, const char *text)
{
	bool explains = state->explanation_follows;
	struct fields fields;

	/* Nothing tells a streamed message from other output, so it counts only if it is all there
	 * is. */
	state->explanation_follows = str_in(text, LIST_OF("Expected: true", "Expected: false"));
	if (explains) {
		values_add(&state->finding, text);
	} else if (form_match_any(text,
				  LIST_OF("Which is: {text}", "Actual: {text}",
					  "Function call: {text}", "Expected: {*}, actual: {text}",
					  "{*} evaluates to {text}"),
				  &fields)) {
		cleanup_free char *values = without_pointers(fields.text);

		values_add(&state->finding, values);
	}
}

static void begin(struct state *state, const struct fields *fields)
{
	test_begin(&state->finding, "gtest", span_of(state->running));
	draft_fill(&state->finding, fields);
	state->failures = 1;
	state->explanation_follows = false;
	if (fields->text.length) {
		add_to_check(&state->finding, fields->text.start);
		add_to_values(state, fields->text.start);
	}
	state->message_lines = MESSAGE_LINES;
}

/* The closing lists name tests again, after the last has ended. */
static void end_test(struct state *state, enum case_result result, struct scan *scan)
{
	if (state->in_test)
		scan_case_end(scan, "gtest", NULL, result);
	state->in_test = false;
	str_replace(&state->running, NULL);
}

static enum parse_result feed_closed(struct state *state, const struct log_line *line,
				     struct scan *scan)
{
	const char *text = line_body(line);
	struct fields fields;

	if (form_match(text, "{*}[ RUN      ] {scope}", &fields)) {
		str_replace(&state->running, span_copy(fields.function));
		scan_case_begin(scan, "gtest", state->running);
		state->in_test = true;
	} else if (form_match(text, "[----------] {number} {word} from {scope}", &fields)) {
		/* A suite's set-up can fail before any of its tests runs. */
		str_replace(&state->running, span_copy(fields.function));
	} else if (match_failure(text, &fields) ||
		   (state->running && form_match(text, "{path}({line}): error: {text}", &fields))) {
		begin(state, &fields);
		return PARSE_OPEN;
	} else if (match_failed(text, &fields)) {
		verdict_emit(scan, line, "gtest", &fields, !fields.number.length);
		end_test(state, CASE_FAILED, scan);
	} else if (strstr(text, "[       OK ] ")) {
		end_test(state, CASE_PASSED, scan);
	} else if (strstr(text, "[  SKIPPED ] ")) {
		end_test(state, CASE_SKIPPED, scan);
	} else if (form_match(text, "[  PASSED  ] {number} test{*}", &fields)) {
		/* Without a passed test, the failed ones show that something ran. */
		scan_cases_counted(scan, (uint64_t)span_number(fields.number));
	} else if (!strstr(text, "[  FAILED  ] ") && !str_starts(text, "[  DEATH   ]")) {
		return PARSE_IGNORED;
	}
	return PARSE_DONE;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->finding;
	const char *text = line_body(line);
	struct fields fields;

	if (!finding->kind)
		return feed_closed(state, line, scan);
	if (strstr(text, "[  FAILED  ] ") && match_failed(text, &fields)) {
		str_replace(&finding->function, span_copy(fields.function));
		str_replace(&finding->test, span_copy(fields.function));
		draft_set_text(finding, "parameter", fields.id);
		end_test(state, CASE_FAILED, scan);
		return PARSE_DONE;
	}
	if (strstr(text, "[ RUN      ] ") || str_starts(text, "[==========]") ||
	    (!state->running && str_ends(text, ": Skipped")))
		return PARSE_ENDED;
	if (str_ends(text, "Failure") && match_failure(text, NULL)) {
		state->failures++;
		state->message_lines = 0;
		return PARSE_OPEN;
	}
	if (!*text || str_starts(text, "=====") || str_starts(text, "[---"))
		state->message_lines = 0;
	if (state->message_lines) {
		state->message_lines--;
		finding_add_message(finding, line->text);
		add_to_check(finding, line->text);
		add_to_values(state, text);
	}
	/* What a death test's child printed is no report of this run's; any other line may be. */
	return str_starts(text, "[  DEATH   ]") ? PARSE_OPEN : PARSE_IGNORED;
}

/* EXPECT_EQ takes up to five lines for "total(10, 3) (31) == 30". */
static void set_equality_title(struct finding *finding)
{
	const char *operands =
		str_after(finding->message ?: "", "Expected equality of these values:");
	cleanup_strv struct strv lines = { 0 };
	cleanup_buf struct buf text = { 0 };
	unsigned count = 0;

	if (!operands || !finding->function)
		return;
	strv_split(&lines, operands, "\n");
	strv_foreach(line, &lines) {
		const char *value = str_after(skip_blanks(line), "Which is: ");

		if (value)
			buf_printf(&text, " (%s)", value);
		else if (++count <= 2)
			buf_printf(&text, "%s%s", count == 2 ? " == " : "", skip_blanks(line));
		else
			break;
	}

	cleanup_free char *clipped = text_clipped(buf_str(&text), TITLE_WIDTH);

	if (count >= 2)
		finding->title = xasprintf("%s failed: expected %s", finding->function, clipped);
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;

	if (cut && state->running)
		draft_cut_off(&state->finding, "verdict");
	if (state->finding.kind)
		finding_set_detail(&state->finding, "failures", json_integer(state->failures));
	set_equality_title(&state->finding);
	draft_emit(scan, &state->finding);
}

static void finish(void *state, struct scan *scan)
{
	(void)scan;
	free(((struct state *)state)->running);
}

const struct parser parser_gtest = {
	.triggers =
		TRIGGERS("[ RUN      ]", "[       OK ]", "[  SKIPPED ]", "[  FAILED  ]",
			 "[  PASSED  ]", "[  DEATH   ]", "[----------]", ": Failure", "): error: "),
	.state_size = sizeof(struct state),
	.patience = 100000,
	.feed = feed,
	.close = close_report,
	.finish = finish,
};
