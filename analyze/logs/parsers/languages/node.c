/* JavaScript errors as Node prints them. Only its last line, with its version, says "uncaught". */
#include "analyze/logs/parsers/common/values.h"
#include "analyze/logs/parsers/languages/thrown.h"

struct state {
	struct thrown thrown;
	bool below_place;
	unsigned lines_below;
};

static bool match_error(const char *text, bool any_name, struct fields *fields)
{
	text = str_after(text, "Uncaught ") ?: text;
	if (!form_match_any(text, LIST_OF("{type} [{id}]: {text}", "{type}: {text}", "{type}"),
			    fields))
		return false;

	cleanup_free char *type = span_copy(fields->type);

	return any_name || str_ends(type, "Error") || str_ends(type, "Exception");
}

/* Below an uncaught error's place are its source, a caret, an empty line and the error itself. */
static enum parse_result read_below_place(struct state *state, const struct log_line *line)
{
	struct fields fields;

	if (++state->lines_below < 4)
		return state->lines_below == 2 && *line_body(line) != '^' ? PARSE_ENDED
									  : PARSE_IGNORED;
	if (match_error(line->text, true, &fields)) {
		thrown_remember(&state->thrown, &fields, line->number);
		draft_set_text(&state->thrown.finding, "code", fields.id);
	}
	return PARSE_ENDED;
}

static bool read_frame(struct thrown *thrown, const char *text)
{
	struct fields fields;

	text = str_after(text, "at async ") ?: str_after(text, "at ");
	if (!text || !form_match_any(text,
				     LIST_OF("{function} ({path}:{line}:{column}){*}",
					     "{path}:{line}:{column}", "{path}:{line}:{column} {{",
					     "{function} (<anonymous>){*}"),
				     &fields))
		return false;

	cleanup_free char *path = span_copy(fields.file);

	if (path)
		fields.file = span_of(str_after(path, "file://") ?: path);
	thrown_add_frame(thrown, "javascript", &fields,
			 !path || str_starts(path, "node:") || str_starts(path, "internal/") ||
				 strstr(path, "node_modules"));
	return true;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	struct thrown *thrown = &state->thrown;
	const char *text = line_body(line);
	bool open = thrown->finding.kind;
	struct fields fields;

	if (state->below_place)
		return read_below_place(state, line);
	/* An error without a message has only its name, which is too common a word to wake us. */
	if (!open && str_starts(text, "at ") &&
	    match_error(line_body(scan_previous_line(scan)), false, &fields) && !fields.text.start)
		thrown_remember(thrown, &fields, line->number - 1);
	if ((open || thrown_is_near(thrown, line->number)) && read_frame(thrown, text))
		return PARSE_OPEN;
	if (open && form_match(text, "Node.js v{number}.{*}", NULL)) {
		thrown->finding.fatal = true;
		return PARSE_DONE;
	}
	if (open && form_match(text, "[cause]: {text}", &fields)) {
		thrown_add_cause(thrown, fields.text.start);
		return PARSE_OPEN;
	}
	if (open && form_match_any(text, LIST_OF("actual: {text}", "expected: {text}"), &fields)) {
		values_add(&thrown->finding, fields.text.start);
		return PARSE_OPEN;
	}
	if (form_match_any(line->text, LIST_OF("{word}js:{line}", "node:{word}:{line}"), NULL)) {
		state->below_place = !open;
		return open ? PARSE_ENDED : PARSE_OPEN;
	}
	if (!match_error(text, false, &fields))
		return PARSE_IGNORED;
	if (open)
		return PARSE_ENDED;
	thrown_remember(thrown, &fields, line->number);
	draft_set_text(&thrown->finding, "code", fields.id);
	return PARSE_IGNORED;
}

/* An error that was only remembered waits for its frames. */
static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;

	state->below_place = false;
	state->lines_below = 0;
	if (state->thrown.finding.kind)
		thrown_close(&state->thrown, cut, scan);
}

const struct parser parser_node = {
	.triggers = TRIGGERS("Error: ", "Error [", "Exception", "    at ", "node:internal/",
			     ".mjs:", ".cjs:", ".js:1", ".js:2", ".js:3", ".js:4", ".js:5", ".js:6",
			     ".js:7", ".js:8", ".js:9"),
	.state_size = sizeof(struct state),
	.feed = feed,
	.close = close_report,
	.finish = thrown_finish,
};
