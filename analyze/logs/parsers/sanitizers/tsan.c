/* ThreadSanitizer's warnings. A race or a lock cycle is its stacks, in whatever order. */
#include "analyze/logs/parsers/sanitizers/stacks.h"

struct state {
	struct sanitizer_report report;
	bool summarized;
};

static const struct stack_heading headings[] = {
	{ "Location is {*} allocated by {*}:", "allocated", false },
	{ "Location is file descriptor {*}:", "opened", false },
	{ "Previous {*} by {*}:", "previous", true },
	{ "{*} at 0x{hex} by {*}:", "access", true },
	{ "Mutex M{number} acquired here while holding {*}", "acquired", true },
	{ "Mutex M{number} previously acquired {*}", "held", false },
	{ "Mutex M{number} {*}created at:", "mutex", false },
	{ "Thread T{*} created by {*} at:", "thread", false },
	{ "As if synchronized via sleep:", "sleep", false },
	{ "and:", "previous", true },
	{ 0 },
};

static bool read_description(struct finding *finding, const char *text)
{
	struct fields fields;

	if (form_match(text, "Location is global '{id}'{*}", &fields))
		draft_set_text(finding, "variable", fields.id);
	else if (!form_match_any(text, LIST_OF("Location is {*}", "Cycle in lock order {*}"), NULL))
		return false;
	finding_add_message(finding, text);
	return true;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->report.finding;
	const char *text = line_body(line);
	struct fields fields;

	(void)scan;
	if (!finding->kind) {
		if (!form_match(text, "{*}WARNING: ThreadSanitizer: {words} ({*}", &fields) ||
		    !strstr(text, "(pid="))
			return PARSE_IGNORED;
		finding->kind = "tsan";
		finding->type = span_copy(fields.type);
		finding->match = MATCH_UNORDERED;
		state->summarized = false;
		return PARSE_OPEN;
	}
	if (sanitizer_is_headline(text))
		return PARSE_ENDED;
	if (strstr(text, "SUMMARY: ThreadSanitizer") || str_equal(text, "==================")) {
		state->summarized = true;
		return PARSE_DONE;
	}

	bool described = read_description(finding, text);

	return sanitizer_read_stacks(&state->report, text, headings) || described ? PARSE_OPEN
										  : PARSE_IGNORED;
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->report.finding;

	(void)cut;
	/* A leaked thread is known only by where it was created. */
	if (finding->stacks.count)
		finding->stacks.items[0].identifies = true;
	if (!state->summarized)
		draft_cut_off(finding, "SUMMARY line");
	sanitizer_emit(&state->report, scan);
}

const struct parser parser_tsan = {
	.triggers = TRIGGERS("WARNING: ThreadSanitizer: "),
	.state_size = sizeof(struct state),
	.patience = SANITIZER_PATIENCE,
	.feed = feed,
	.close = close_report,
};
