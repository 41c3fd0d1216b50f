/* The Test Anything Protocol, with the diagnostics of bats, Test::More, Node and GLib. */
#include "analyze/logs/parsers/common/values.h"
#include "analyze/logs/parsers/common/verdict.h"

struct state {
	struct finding finding;
	bool in_yaml;
	bool error_follows;
	bool excused; /* TODO or SKIP: its diagnostics are read, and then dropped */
};

static bool begin(struct state *state, const struct log_line *line)
{
	const char *text = str_after(line_body(line), "not ok");
	struct fields fields;

	if (!text || (*text && *text != ' ') || line->commented)
		return false;
	text = skip_blanks(text);
	text = skip_blanks(text + strspn(text, "0123456789"));
	text = str_after(text, "- ") ?: text;

	const char *directive = *text == '#' ? text : strstr(text, " #");
	cleanup_free char *name =
		xstrndup(text, directive ? (size_t)(directive - text) : strlen(text));
	const char *word = directive ? directive + strspn(directive, " #") : "";

	state->excused = !strncasecmp(word, "todo", 4) || !strncasecmp(word, "skip", 4);
	/* Any other "#" is part of the name, except before the time that some producers add. */
	if (directive && !str_starts(word, "time") && !str_starts(word, "in "))
		str_replace(&name, xstrdup(text));
	str_replace(&name, str_substitute(name, "\\#", "#"));
	if (*name == '/' && form_match(name, "{scope} - {text}", &fields))
		state->finding.message = span_copy(fields.text);
	else if (!form_match_any(name,
				 LIST_OF("{function} in {number}ms", "{function} in {number}sec"),
				 &fields))
		fields = (struct fields){ .function = span_of(name) };
	test_begin(&state->finding, "tap", fields.function);
	state->finding.weight = WEIGHT_VERDICT;
	return true;
}

static void read_location(struct finding *finding, const char *text, const char *const *forms)
{
	struct fields fields;

	if (!form_match_any(text, forms, &fields))
		return;
	draft_fill(finding, &fields);
	if (!finding->line)
		finding->line = span_number(fields.line);
	finding->weight = WEIGHT_FAILURE;
}

static bool read_comment(struct finding *finding, const char *text)
{
	struct fields fields;

	read_location(finding, text,
		      LIST_OF("{*}in test file {path}, line {line})", "at {path} line {line}.",
			      "Failed test at {path} line {line}."));
	if (form_match(text, "`{text}' failed{*}", &fields) && !finding->check)
		finding->check = span_copy(fields.text);
	else if (form_match_any(text, LIST_OF("got: {text}", "expected: {text}"), &fields))
		values_add(finding, fields.text.start);
	else
		return form_match_any(text, LIST_OF("{*}in test file {*}", "Failed test {*}"),
				      NULL);
	finding_add_message(finding, text);
	return true;
}

static void read_yaml(struct state *state, const char *text)
{
	struct finding *finding = &state->finding;
	struct fields fields;

	if (state->error_follows)
		finding_add_message(finding, text);
	state->error_follows = form_match(text, "error: |{*}", NULL);
	if (form_match_any(text, LIST_OF("actual: {text}", "expected: {text}"), &fields))
		values_add(finding, fields.text.start);
	if (str_equal(text, "failureType: 'subtestsFailed'"))
		state->excused = true;
	if (form_match_any(text, LIST_OF("name: '{type}'", "error: '{text}'", "message: {text}"),
			   &fields))
		draft_fill(finding, &fields);
	read_location(finding, text,
		      LIST_OF("location: '{path}:{line}:{column}'",
			      "at: {*}({path}:{line}:{column})", "file: {path}", "line: {line}"));
}

static enum parse_result read_bail_out(const struct log_line *line, struct scan *scan)
{
	struct fields fields;

	if (line->commented || !form_match(line_body(line), "Bail out!{text}", &fields))
		return PARSE_IGNORED;
	if (fields.text.length || !emitted_any(scan, KIND_TEST, NULL)) {
		fields.type = span_of("Bail out!");
		verdict_emit(scan, line, "tap", &fields, false);
	}
	return PARSE_DONE;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	const char *text = line_body(line);

	if (!state->finding.kind)
		return begin(state, line) ? PARSE_OPEN : read_bail_out(line, scan);
	if (state->in_yaml && str_equal(text, "..."))
		return PARSE_DONE;
	if (!line->commented &&
	    form_match_any(text, LIST_OF("ok", "ok {*}", "not ok{*}", "1..{*}", "Bail out!{*}"),
			   NULL))
		return PARSE_ENDED;
	if (state->in_yaml)
		read_yaml(state, text);
	else if (str_equal(text, "---"))
		state->in_yaml = true;
	else if (!read_comment(&state->finding,
			       str_after(text, "#") ? skip_blanks(text + 1) : text))
		return PARSE_IGNORED;
	return PARSE_OPEN;
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;

	(void)cut;
	if (state->excused)
		finding_release(&state->finding);
	draft_emit(scan, &state->finding);
	*state = (struct state){ 0 };
}

const struct parser parser_tap = {
	.triggers = TRIGGERS("not ok", "Bail out!"),
	.state_size = sizeof(struct state),
	.feed = feed,
	.close = close_report,
};
