/* LeakSanitizer: one finding for each stack that allocated what leaked. */
#include "analyze/logs/parsers/sanitizers/stacks.h"

struct state {
	struct sanitizer_report report;
	bool ended; /* a blank line has closed the leak's stack */
};

static void end_leak(struct state *state, struct scan *scan)
{
	if (!state->ended)
		draft_cut_off(&state->report.finding, "stack ends");
	sanitizer_emit(&state->report, scan);
	state->ended = false;
}

static void begin_leak(struct state *state, const struct log_line *line,
		       const struct fields *fields)
{
	struct finding *finding = &state->report.finding;

	finding->kind = "lsan";
	finding->type = xasprintf("%.*s leak", (int)fields->type.length, fields->type.start);
	finding->leak = span_is(fields->type, "Direct") ? LEAK_DIRECT : LEAK_INDIRECT;
	finding->first_line = finding->last_line = line->number;
	finding_add_message(finding, line_body(line));
	draft_set_number(finding, "bytes", fields->number);
	draft_set_number(finding, "objects", fields->id);
	finding_add_stack(finding, "allocated", true);
	state->report.has_heading = true;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->report.finding;
	const char *text = line_body(line);
	struct fields fields;

	if (form_match(text, "{type} leak of {number} byte(s) in {id} object(s) allocated from:",
		       &fields)) {
		state->ended = true;
		end_leak(state, scan);
		begin_leak(state, line, &fields);
		return PARSE_OPEN;
	}
	if (!finding->kind)
		return strstr(text, "LeakSanitizer: detected memory leaks") ? PARSE_DONE
									    : PARSE_IGNORED;
	if (sanitizer_is_headline(text))
		return PARSE_ENDED;
	if (str_starts(text, "SUMMARY: ")) {
		state->ended = true;
		return PARSE_DONE;
	}
	if (sanitizer_read_stacks(&state->report, text, NULL)) {
		finding->last_line = line->number;
		state->ended = false;
		return PARSE_OPEN;
	}
	state->ended |= !*text;
	return PARSE_IGNORED;
}

static void close_report(void *state, bool cut, struct scan *scan)
{
	(void)cut;
	end_leak(state, scan);
}

const struct parser parser_lsan = {
	.triggers = TRIGGERS("irect leak of ", "LeakSanitizer: detected"),
	.state_size = sizeof(struct state),
	.patience = SANITIZER_PATIENCE,
	.feed = feed,
	.close = close_report,
};
