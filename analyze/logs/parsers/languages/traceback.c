#include "analyze/logs/parsers/languages/traceback.h"

#include <ctype.h>

#include "analyze/logs/parsers/common/values.h"

#define CAUSE_LIMIT 16
#define SOURCE_LINES 20
#define MESSAGE_LIMIT (2 * KIB)

void python_begin_exception(struct finding *finding)
{
	finding->kind = "exception";
	draft_set_text(finding, "language", span_of("python"));
}

bool python_is_library(const char *path)
{
	return strstr(path, "lib/python") || strstr(path, "lib64/python") ||
	       strstr(path, "-packages/") || strstr(path, "\\Lib\\") ||
	       strstr(path, "-packages\\") || str_starts(path, "<frozen ");
}

bool python_match_exception(const char *text, struct fields *ret)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) ||
	       (text[length] && strchr("_.<>", text[length])))
		length++;
	if (!length || isdigit((unsigned char)*text) || text[length - 1] == '.' ||
	    (text[length] && !str_starts(text + length, ": ") && !str_equal(text + length, ":")))
		return false;

	/* A log level is all capitals, and another program's word is often without any. */
	bool upper = false, lower = false, dotted = false;

	for (size_t i = 0; i < length; i++) {
		upper |= isupper((unsigned char)text[i]) != 0;
		lower |= islower((unsigned char)text[i]) != 0;
		dotted |= text[i] == '.';
	}
	*ret = (struct fields){ .type = { text, length },
				.text = span_of(text + length + (text[length] == ':')) };
	return lower && (upper || dotted);
}

void python_set_assertion(struct finding *finding, const char *source)
{
	if (!str_equal(finding->type, "AssertionError"))
		return;
	if (finding->check)
		values_add(finding, finding->check);
	str_replace(&finding->check, xstrdup(source));
}

bool traceback_begins(const char *text)
{
	return str_ends(text, "Traceback (most recent call last):");
}

static void add_cause(struct traceback *traceback, const char *type, const char *message)
{
	if (traceback->causes.count < CAUSE_LIMIT)
		strv_push_owned(&traceback->causes,
				xasprintf("%s%s%.*s", type, message ? ": " : "",
					  (int)strcspn(message ?: "", "\n"), message ?: ""));
}

static void restart(struct traceback *traceback, const char *text)
{
	if (traceback->type)
		add_cause(traceback, traceback->type, traceback->message);
	stack_release(&traceback->frames);
	str_replace(&traceback->type, NULL);
	str_replace(&traceback->message, NULL);
	str_replace(&traceback->source, NULL);
	traceback->group = strstr(text, "Exception Group Traceback");
	traceback->chained = false;
	traceback->begun = true;
}

static bool read_frame(struct traceback *traceback, const char *text, size_t indent)
{
	struct stack *frames = &traceback->frames;
	struct fields fields;

	if (!form_match_any(text,
			    LIST_OF("File \"{path}\", line {line}, in {function}",
				    "File \"{path}\", line {line}"),
			    &fields))
		return false;

	/* At the limit it is the outer frames that go, but for the first, which tells who caught
	 * it. */
	if (frames->count == STACK_FRAME_LIMIT) {
		frame_release(&frames->items[1]);
		memmove(&frames->items[1], &frames->items[2],
			(--frames->count - 1) * sizeof(frames->items[0]));
		frames->dropped++;
	}

	cleanup_free char *path = span_copy(fields.file);

	draft_add_frame(frames, &fields, path && python_is_library(path));
	str_replace(&traceback->source, NULL);
	traceback->indent = indent;
	return true;
}

static enum parse_result read_frames(struct traceback *traceback, const struct log_line *line,
				     const char *text)
{
	size_t indent = (size_t)(text - line->text);
	struct fields fields;

	if (read_frame(traceback, text, indent)) {
		traceback->last_line = line->number;
		return PARSE_OPEN;
	}
	if (!traceback->frames.count || !*text)
		return PARSE_IGNORED;
	if (indent >= traceback->indent && traceback->indent > 0) {
		if (line->number - traceback->last_line > SOURCE_LINES)
			return PARSE_IGNORED;
		if (!traceback->source && indent > traceback->indent)
			traceback->source = xstrdup(text);
		return PARSE_OPEN;
	}
	if (!python_match_exception(text, &fields))
		return PARSE_IGNORED;
	traceback->type = span_copy(fields.type);
	traceback->message = span_copy(fields.text);
	traceback->indent = indent;
	traceback->last_line = line->number;
	return PARSE_OPEN;
}

/* What follows the exception's line: more of its message, the members of a group, or a link. */
static enum parse_result read_sequel(struct traceback *traceback, const struct log_line *line,
				     const char *text)
{
	const char *body = line_body(line);
	struct fields fields;

	if (str_starts(text, "During handling of the above exception") ||
	    str_starts(text, "The above exception was the direct cause")) {
		traceback->chained = text == body;
		return PARSE_OPEN;
	}
	if (traceback->group && (*body == '|' || *body == '+')) {
		if (text == body + 2 && python_match_exception(text, &fields))
			add_cause(traceback, text, NULL);
		return PARSE_OPEN;
	}
	if (!traceback->message || (size_t)(text - line->text) <= traceback->indent ||
	    line->number != traceback->last_line + 1)
		return PARSE_IGNORED;
	traceback->last_line++;
	if (strlen(traceback->message) < MESSAGE_LIMIT)
		str_replace(&traceback->message, xasprintf("%s\n%s", traceback->message,
							   line->text + traceback->indent));
	return PARSE_OPEN;
}

static bool is_usual_name(struct span name)
{
	cleanup_free char *text = span_copy(name);

	return str_ends(text, "Error") || str_ends(text, "Exception");
}

/* Another program's "Note: ..." reads like an exception, until the traceback goes on after it. */
static void drop_interruption(struct traceback *traceback, const struct log_line *line,
			      const char *text)
{
	struct fields fields;

	if (!traceback->type || traceback->group || line->number > traceback->last_line + 1 ||
	    is_usual_name(span_of(traceback->type)))
		return;
	if (!form_match(text, "File \"{*}\", line {*}", NULL) &&
	    !(python_match_exception(text, &fields) && is_usual_name(fields.type)))
		return;
	str_replace(&traceback->type, NULL);
	str_replace(&traceback->message, NULL);
	traceback->indent = 0;
}

enum parse_result traceback_feed(struct traceback *traceback, const struct log_line *line)
{
	const char *text = line_body(line);

	if (traceback->group && *text == '|') {
		text = skip_blanks(text + 1);
	} else if (traceback_begins(text)) {
		if (traceback->begun && !traceback->chained)
			return PARSE_ENDED;
		restart(traceback, text);
		return PARSE_OPEN;
	}
	if (!traceback->begun)
		return PARSE_IGNORED;
	drop_interruption(traceback, line, text);
	return traceback->type ? read_sequel(traceback, line, text)
			       : read_frames(traceback, line, text);
}

/* Under the launcher that pip puts in bin/, it is an installed package that is the user's code. */
static void own_installed_frames(struct stack *stack)
{
	const struct frame *user = stack_user_frame(stack);

	if (user && !(str_equal(user->function, "<module>") && strstr(user->file ?: "", "/bin/")))
		return;
	vec_foreach(frame, stack)
		if (frame->file && strstr(frame->file, "-packages"))
			frame->library = false;
}

void traceback_finish(struct traceback *traceback, struct finding *finding)
{
	bool is_test = finding->function;

	if (traceback->begun && (!traceback->type || traceback->chained))
		draft_cut_off(finding, "exception");
	if (traceback->frames.count) {
		struct stack *stack = finding_add_stack(finding, "raised", !is_test);

		draft_reverse_frames(&traceback->frames);
		vec_foreach(frame, &traceback->frames)
			stack_add_frame(stack, frame);
		stack->dropped = traceback->frames.dropped;
		own_installed_frames(stack);
		if (is_test)
			draft_place(finding, stack);
		if (traceback->source && !stack->items[0].library)
			draft_set_text(finding, "source", span_of(traceback->source));
	}
	if (traceback->type)
		str_replace(&finding->type, take_ptr(traceback->type));
	if (traceback->message) {
		str_replace(&finding->check,
			    xstrndup(traceback->message, strcspn(traceback->message, "\n")));
		str_replace(&finding->message, take_ptr(traceback->message));
	}
	if (traceback->source && (!finding->check || strstr(traceback->source, ".assert")))
		python_set_assertion(finding, traceback->source);
	if (str_equal(finding->type, "RecursionError")) {
		finding->match = MATCH_RECURSION;
		str_replace(&finding->check, NULL);
	}
	if (traceback->causes.count)
		finding_set_detail(finding, "causes", json_texts(&traceback->causes));
	free(traceback->source);
	stack_release(&traceback->frames);
	strv_release(&traceback->causes);
	*traceback = (struct traceback){ 0 };
}
