#include "analyze/logs/parsers/table/captured.h"

#include "analyze/logs/parsers/common/draft.h"
#include "analyze/logs/parsers/common/values.h"
#include "analyze/logs/parsers/common/verdict.h"

/* Once a text is this long, further lines are left out of it. */
#define TEXT_LIMIT (4 * KIB)
#define NUMBER_DIGITS 15

static struct span span_of_capture(const struct capture *capture)
{
	return (struct span){ capture->start, capture->length };
}

static void add_line(struct buf *text, struct span span)
{
	cleanup_free char *line = text->length < TEXT_LIMIT ? span_copy(span) : NULL;

	if (line)
		buf_printf(text, "%s%.*s", text->length ? "\n" : "", (int)TEXT_LIMIT, line);
}

static char **field_named(struct captured *captured, const char *name)
{
	return str_equal(name, "test")	     ? &captured->test
	       : str_equal(name, "function") ? &captured->function
	       : str_equal(name, "file")     ? &captured->file
	       : str_equal(name, "type")     ? &captured->type
	       : str_equal(name, "time")     ? &captured->time
					     : NULL;
}

static struct buf *text_named(struct captured *captured, const char *name)
{
	return str_equal(name, "message")  ? &captured->message
	       : str_equal(name, "check")  ? &captured->check
	       : str_equal(name, "values") ? &captured->values
					   : NULL;
}

static long number_in(struct span span)
{
	cleanup_free char *digits = span_copy(span);

	return digits ? strtol(digits, NULL, 10) : 0;
}

static void add_detail(struct captured *captured, const char *key, struct span span)
{
	cleanup_free char *text = span_copy(span);

	if (!text)
		return;

	size_t digits = strspn(text, "0123456789");

	captured->details = captured->details ?: json_object();
	json_set(captured->details, key,
		 !text[digits] && digits <= NUMBER_DIGITS ? json_integer(number_in(span))
							  : json_text(text));
}

void captured_add(struct captured *captured, const struct captures *captures)
{
	const char *shown_start = NULL, *shown_end = NULL;

	vec_foreach(capture, captures) {
		struct span span = span_of_capture(capture);
		struct buf *text = text_named(captured, capture->name);
		char **field = field_named(captured, capture->name);

		if (text || str_equal(capture->name, "note")) {
			if (text)
				add_line(text, span);
			if (!shown_start || span.start < shown_start)
				shown_start = span.start;
			if (!shown_end || span.start + span.length > shown_end)
				shown_end = span.start + span.length;
		} else if (field) {
			str_replace(field, span_copy(span));
		} else if (str_equal(capture->name, "line")) {
			captured->line = number_in(span);
		} else if (str_equal(capture->name, "fatal")) {
			captured->fatal = true;
		} else {
			add_detail(captured, capture->name, span);
		}
	}
	if (shown_start)
		add_line(&captured->shown,
			 (struct span){ shown_start, (size_t)(shown_end - shown_start) });
}

void captured_continue(struct captured *captured, const struct captures *captures)
{
	cleanup_free char *before = take_ptr(captured->test);

	captured_add(captured, captures);
	if (before && captured->test && strlen(before) < TEXT_LIMIT)
		str_replace(&captured->test, xasprintf("%s %s", before, captured->test));
	else if (before)
		str_replace(&captured->test, take_ptr(before));
}

static char *function_named(const struct format *format, const char *printed)
{
	return printed && format->c_names ? function_name_clean(printed, strlen(printed))
					  : xstrdup_or_null(printed);
}

void captured_add_frame(struct captured *captured, const struct format *format,
			const struct captures *captures)
{
	struct frame frame = { 0 };

	vec_foreach(capture, captures) {
		struct span span = span_of_capture(capture);
		cleanup_free char *text = span_copy(span);

		if (str_equal(capture->name, "function"))
			str_replace(&frame.function, function_named(format, text));
		else if (str_equal(capture->name, "file"))
			str_replace(&frame.file, take_ptr(text));
		else if (str_equal(capture->name, "module"))
			str_replace(&frame.module, take_ptr(text));
		else if (str_equal(capture->name, "line"))
			frame.line = number_in(span);
		else if (str_equal(capture->name, "column"))
			frame.column = number_in(span);
	}
	stack_add_frame(&captured->stack, &frame);
}

void captured_inherit(struct captured *to, const struct captured *from)
{
	*to = (struct captured){
		.test = xstrdup_or_null(from->test),
		.function = xstrdup_or_null(from->function),
		.file = xstrdup_or_null(from->file),
		.type = xstrdup_or_null(from->type),
		.time = xstrdup_or_null(from->time),
		.line = from->line,
		.details = json_copy(from->details),
	};
	if (from->shown.length)
		buf_add_str(&to->shown, from->shown.data);
	if (from->message.length)
		buf_add_str(&to->message, from->message.data);
}

/* One check at two simulated times is two failures with one cause. */
static void set_identity(struct finding *finding, const struct captured *captured)
{
	const struct buf *text = captured->check.length ? &captured->check : &captured->message;

	if (captured->time)
		finding->check = xasprintf("%s at time %s", buf_str(text), captured->time);
	else if (text->length)
		finding->check = xstrdup(text->data);
	if (captured->check.length)
		finding->cause = xstrdup(captured->check.data);
	if (captured->check.length && captured->message.length)
		values_add(finding, captured->message.data);
	if (captured->values.length)
		values_add(finding, captured->values.data);
}

struct finding captured_take_finding(struct captured *captured, const struct format *format,
				     const struct format_rule *start)
{
	struct finding finding = {
		.kind = format->kind,
		.type = take_ptr(captured->type) ?: xstrdup_or_null(start->type),
		.message = captured->shown.length ? buf_take(&captured->shown) : NULL,
		.function = function_named(format, captured->function),
		.file = take_ptr(captured->file),
		.line = captured->line,
		.test = xstrdup_or_null(captured->test),
		.whole_program = format->whole_programs && captured->test,
		.weight = start->verdict ? WEIGHT_VERDICT : WEIGHT_FAILURE,
		.fatal = captured->fatal,
		.quoted = format->passes_too,
		.details = take_ptr(captured->details),
	};

	set_identity(&finding, captured);
	if (str_equal(format->kind, KIND_TEST))
		test_begin(&finding, format->name, span_of(captured->test));
	if (start->verdict)
		verdict_set_title(&finding);
	draft_set_text(&finding, "time", span_of(captured->time));
	draft_set_text(&finding, "language", span_of(format->language));
	draft_set_text(&finding, "advice", span_of(format->advice));
	if (captured->stack.count) {
		captured->stack.role = xstrdup(format->stack_role ?: "raised");
		captured->stack.identifies = true;
		vec_push(&finding.stacks, captured->stack);
		captured->stack = (struct stack){ 0 };
	}
	captured_release(captured);
	return finding;
}

void captured_release(struct captured *captured)
{
	free(captured->test);
	free(captured->function);
	free(captured->file);
	free(captured->type);
	free(captured->time);
	buf_release(&captured->message);
	buf_release(&captured->check);
	buf_release(&captured->values);
	buf_release(&captured->shown);
	json_decref(captured->details);
	stack_release(&captured->stack);
	*captured = (struct captured){ 0 };
}
