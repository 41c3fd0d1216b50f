/* Python: a traceback, a script that does not compile, and the stack that faulthandler prints. */
#include "analyze/logs/parsers/languages/traceback.h"

struct state {
	struct finding finding;
	struct traceback traceback;
	uint64_t ignored_line; /* of "Exception ignored in", which the interpreter survives */
	/* A syntax error has no first line, so the last lone "File" line is remembered. */
	char *file;
	long line;
	uint64_t file_line;
};

static enum parse_result read_syntax_error(struct state *state, const struct log_line *line)
{
	struct finding *finding = &state->finding;
	struct fields fields;

	if (form_match(line_body(line), "File \"{path}\", line {line}", &fields)) {
		str_replace(&state->file, span_copy(fields.file));
		state->line = span_number(fields.line);
		state->file_line = line->number;
		return PARSE_IGNORED;
	}
	if (!state->file || line->number - state->file_line > 3 ||
	    !python_match_exception(line_body(line), &fields))
		return PARSE_IGNORED;
	python_begin_exception(finding);
	draft_fill(finding, &fields);
	finding->check = span_copy(fields.text);
	finding->file = take_ptr(state->file);
	finding->line = state->line;
	finding->first_line = state->file_line;
	finding->fatal = true;
	return PARSE_DONE;
}

static enum parse_result read_fault(struct finding *finding, const char *text)
{
	struct stack *stack = finding_last_stack(finding);
	struct fields fields;

	if (form_match(text, "Current thread 0x{*}", NULL)) {
		finding_add_stack(finding, "raised", true);
		return PARSE_OPEN;
	}
	if (!form_match(text, "File \"{path}\", line {line} in {function}", &fields))
		return stack && !*text ? PARSE_DONE : PARSE_IGNORED;

	cleanup_free char *path = span_copy(fields.file);

	if (stack)
		draft_add_frame(stack, &fields, path && python_is_library(path));
	return PARSE_OPEN;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->finding;
	const char *text = line_body(line);
	struct fields fields;

	(void)scan;
	if (str_starts(text, "Exception ignored "))
		state->ignored_line = line->number;
	/* A harness's verdict may excuse the traceback, which must be a finding by then. */
	if (state->traceback.type &&
	    form_match_any(text, LIST_OF("Ran {number} test{*}", "====={*}"), NULL))
		return PARSE_ENDED;
	if (state->traceback.begun)
		return traceback_feed(&state->traceback, line);
	if (finding->kind)
		return traceback_begins(text) ? PARSE_ENDED : read_fault(finding, text);
	if (traceback_begins(text)) {
		python_begin_exception(finding);
		if (state->ignored_line && line->number == state->ignored_line + 1)
			finding->weight = WEIGHT_CONTEXT;
		return traceback_feed(&state->traceback, line);
	}
	if (form_match(text, "{*}Fatal Python error: {words}", &fields)) {
		python_begin_exception(finding);
		draft_fill(finding, &fields);
		finding->fatal = true;
		return PARSE_OPEN;
	}
	return read_syntax_error(state, line);
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;
	const struct stack *frames = &state->traceback.frames;

	(void)cut;
	/* A traceback begins at the frame that caught the exception. */
	if (frames->count)
		state->finding.fatal = finding_fails(&state->finding) &&
				       str_in(frames->items[0].function ?: "",
					      LIST_OF("<module>", "_run_module_as_main"));
	traceback_finish(&state->traceback, &state->finding);
	draft_emit(scan, &state->finding);
}

static void finish(void *opaque, struct scan *scan)
{
	struct state *state = opaque;

	(void)scan;
	free(state->file);
}

const struct parser parser_python = {
	.triggers = TRIGGERS("Traceback (most", "Exception ignored ", "Fatal Python error: ",
			     "  File \"", "SyntaxError: ", "IndentationError: ", "TabError: "),
	.state_size = sizeof(struct state),
	.feed = feed,
	.close = close_report,
	.finish = finish,
};
