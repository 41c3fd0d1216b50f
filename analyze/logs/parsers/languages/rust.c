/* Rust's panics, in the wording from before 1.73 and since, with or without a backtrace. */
#include "analyze/logs/parsers/common/draft.h"
#include "analyze/logs/parsers/common/values.h"

struct state {
	struct finding finding;
	uint64_t message_line; /* where the message would go on; 0 once it has ended */
	bool quoted;	       /* the old form, whose location follows the message */
};

/* What the standard library panics with. A row that keeps no message drops values that vary. */
static const struct type {
	const char *form;
	const char *name;
	bool keeps_message;
} types[] = {
	{ "index out of bounds: {*}", "index out of bounds", false },
	{ "range {*} index {*} out of range {*}", "range out of bounds", false },
	{ "slice index starts at {*}", "range out of bounds", false },
	{ "attempt to {*} with overflow", "arithmetic overflow", true },
	{ "attempt to divide by zero", "attempt to divide by zero", false },
	{ "attempt to calculate the remainder {*}", "attempt to divide by zero", true },
	{ "called `Option::unwrap()` {*}", "unwrap", true },
	{ "called `Result::unwrap()` {*}", "unwrap", true },
	{ "assertion {*}failed{*}", "assertion failed", true },
	{ "internal error: entered unreachable code{*}", "unreachable", true },
};

static void classify(struct finding *finding)
{
	const char *message = finding->message ?: "";
	cleanup_free char *first = xstrndup(message, strcspn(message, "\n"));

	array_foreach(type, types) {
		if (!form_match(first, type->form, NULL))
			continue;
		finding->type = xstrdup(type->name);
		if (!type->keeps_message)
			return;
		break;
	}
	finding->check = take_ptr(first);
}

static bool match_headline(const char *text, struct fields *fields)
{
	return strstr(text, "thread '") &&
	       form_match_any(
		       text,
		       LIST_OF("{*}thread '{id}'{*} panicked at '{text}', {file}:{line}:{column}",
			       "{*}thread '{id}'{*} panicked at '{text}",
			       "{*}thread '{id}'{*} panicked at {path}:{line}:{column}:",
			       "{*}thread '{id}'{*} has overflowed its stack"),
		       fields);
}

static enum parse_result begin(struct state *state, const struct log_line *line)
{
	struct finding *finding = &state->finding;
	struct fields fields;

	if (!match_headline(line->text, &fields))
		return PARSE_IGNORED;
	finding->kind = "panic";
	finding->fatal = span_is(fields.id, "main");
	draft_fill(finding, &fields);
	draft_set_text(finding, "language", span_of("rust"));
	draft_set_text(finding, "thread", fields.id);
	if (str_ends(line->text, "overflowed its stack")) {
		finding->type = xstrdup("stack overflow");
		finding->fatal = true;
		return PARSE_DONE;
	}
	state->quoted = !fields.line.length;
	state->message_line = state->quoted || !fields.text.start ? line->number + 1 : 0;
	return PARSE_OPEN;
}

/* Without the hashes of RUST_BACKTRACE=full, which change with every build. */
static char *plain_name(const char *text)
{
	cleanup_buf struct buf name = { 0 };
	struct fields fields;

	for (const char *at = text; *at; at++) {
		if (form_match(at, "::h{hex}", &fields) && fields.hex.length == 16)
			break;
		if (form_match(at, "[{hex}]{*}", &fields) && fields.hex.length > 8)
			at += fields.hex.length + 1;
		else
			buf_add_char(&name, *at);
	}
	return buf_take(&name);
}

static bool read_frame(struct stack *stack, const char *text)
{
	struct fields fields;

	if (form_match_any(text, LIST_OF("{number}:{_}0x{hex} - {text}", "{number}: {text}"),
			   &fields)) {
		struct frame frame = { .function = plain_name(fields.text.start) };

		frame.library =
			form_match_any(frame.function + strspn(frame.function, "<&"),
				       LIST_OF("std::{*}", "core::{*}", "alloc::{*}", "test::{*}",
					       "__rust{*}", "rust_{*}", "unknown>"),
				       NULL);
		stack_add_frame(stack, &frame);
		return true;
	}
	if (!stack->count ||
	    !form_match_any(text, LIST_OF("at {path}:{line}:{column}", "at {path}:{line}"),
			    &fields))
		return false;

	struct frame *frame = &stack->items[stack->count - 1];

	if (stack->dropped || frame->file)
		return true;
	frame->file = span_copy(fields.file);
	frame->line = span_number(fields.line);
	frame->column = span_number(fields.column);
	frame->library |= form_match_any(
		text, LIST_OF("at /rustc/{*}", "{*}/rustlib/src/{*}", "{*}/registry/src/{*}"),
		NULL);
	return true;
}

static enum parse_result read_message(struct state *state, const struct log_line *line)
{
	struct finding *finding = &state->finding;
	struct fields fields;

	if (form_match_any(line_body(line),
			   LIST_OF("left: `{text}`,", "right: `{text}`{*}", "left: {text}",
				   "right: {text}"),
			   &fields)) {
		cleanup_free char *value = span_copy(fields.text);

		values_add(finding, value ?: "");
	}
	if (state->quoted && form_match(line->text, "{text}', {file}:{line}:{column}", &fields)) {
		cleanup_free char *last = span_copy(fields.text);

		draft_fill(finding, &fields);
		finding_add_message(finding, last ?: "");
		state->message_line = 0;
		return PARSE_OPEN;
	}
	/* Nothing marks the end of a message, so only indented lines are taken to go on with it. */
	if (finding->message && !state->quoted && *line->text != ' ')
		return PARSE_IGNORED;
	finding_add_message(finding, line->text);
	if (line->number - finding->first_line < DEFAULT_PATIENCE)
		state->message_line++;
	return PARSE_OPEN;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->finding;
	const char *text = line_body(line);

	(void)scan;
	if (!finding->kind) {
		enum parse_result result = begin(state, line);

		finding->first_line = line->number;
		return result;
	}
	if (match_headline(text, NULL) || str_starts(text, "test result: "))
		return PARSE_ENDED;
	if (str_starts(text, "note: run with ") || str_starts(text, "note: Some details "))
		return PARSE_DONE;
	if (str_equal(text, "stack backtrace:")) {
		finding_add_stack(finding, "raised", true);
		return PARSE_OPEN;
	}
	if (finding->stacks.count)
		return read_frame(finding_last_stack(finding), text) ? PARSE_OPEN : PARSE_IGNORED;
	if (state->message_line && (!finding->message || line->number == state->message_line))
		return read_message(state, line);
	return PARSE_IGNORED;
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->finding;

	(void)cut;
	if (!finding->type && !finding->message)
		draft_cut_off(finding, "message");
	else if (!finding->type)
		classify(finding);
	draft_emit(scan, finding);
}

const struct parser parser_rust = {
	.triggers = TRIGGERS(" panicked at ", " has overflowed its stack"),
	.state_size = sizeof(struct state),
	.patience = 20,
	.feed = feed,
	.close = close_report,
};
