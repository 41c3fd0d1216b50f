/* The checks of libstdc++'s debug mode: a header's line, a function and an error, both wrapped. */
#include "analyze/logs/parsers/common/draft.h"

/* A template's declaration can fill a screen. */
#define TEXT_LIMIT (4 * KIB)

enum part {
	PART_NONE,
	PART_PLACE,
	PART_FUNCTION,
	PART_ERROR,
};

struct state {
	struct finding finding;
	enum part part;
	struct buf text; /* of the part so far */
};

static void add_text(struct state *state, const char *text)
{
	if (*text)
		buf_printf(&state->text, "%s%s", state->text.length ? " " : "", text);
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	const char *text = line_body(line);
	struct fields fields;

	(void)scan;
	if (state->part == PART_NONE) {
		if (!form_match(text, "{path}:{line}:", &fields))
			return PARSE_IGNORED;
		draft_fill(&state->finding, &fields);
		state->part = PART_PLACE;
		return PARSE_OPEN;
	}
	if (state->part != PART_ERROR && str_starts(text, "Error: ")) {
		state->finding.function =
			function_name_clean(buf_str(&state->text), state->text.length);
		buf_release(&state->text);
		add_text(state, str_after(text, "Error: "));
		state->part = PART_ERROR;
	} else if (state->part == PART_PLACE && str_equal(text, "In function:")) {
		state->part = PART_FUNCTION;
	} else if (state->part != PART_PLACE && state->text.length < TEXT_LIMIT) {
		add_text(state, text);
	} else {
		return state->part == PART_PLACE ? PARSE_ENDED : PARSE_IGNORED;
	}
	return state->part == PART_ERROR && (!*text || str_ends(text, ".")) ? PARSE_DONE
									    : PARSE_OPEN;
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->finding;

	if (state->part == PART_ERROR) {
		finding->kind = "assert";
		finding->fatal = true;
		finding->message = xstrdup(buf_str(&state->text));
		finding->check = xstrdup(finding->message);
		if (cut)
			draft_cut_off(finding, "message's end");
		scan_emit(scan, finding);
	}
	finding_release(finding);
	buf_release(&state->text);
	state->part = PART_NONE;
}

const struct parser parser_glibcxx_debug = {
	.triggers = TRIGGERS("/c++/"),
	.state_size = sizeof(struct state),
	.feed = feed,
	.close = close_report,
};
