/*
 * Synopsys VCS. A failed assertion is "started at ... failed at ..." and its offending expression;
 * its action block then prints "Error:" or "Fatal:" and a message, which may also stand alone.
 */
#include "analyze/logs/parsers/simulators/hdl.h"

enum awaited {
	AWAIT_ACTION,
	AWAIT_MESSAGE,
	AWAIT_PLACE, /* after "Error-[CODE]" */
};

struct state {
	struct hdl_report report;
	enum awaited awaited;
};

static const char assertion_form[] =
	"{*}\"{path}\", {line}: {function}: started at {id} failed at {time}";
static const char *const *const action_forms =
	LIST_OF("Error: \"{path}\", {line}: {function}: at time {time}",
		"Fatal: \"{path}\", {line}: {function}: at time {time}");
static const char code_form[] = "Error-[{type}] {text}";

static void read_action(struct state *state, const char *text, const struct fields *fields)
{
	struct finding *finding = &state->report.finding;

	hdl_fill(&state->report, fields);
	str_replace(&finding->type, xstrndup(text, strlen("Error")));
	finding->fatal = *text == 'F';
	state->awaited = AWAIT_MESSAGE;
}

static bool begin(struct state *state, const char *text)
{
	struct fields fields;

	if (form_match_any(text, action_forms, &fields)) {
		read_action(state, text, &fields);
		return true;
	}
	if (form_match(text, assertion_form, &fields)) {
		fields.type = span_of("Assertion failed");
		state->awaited = AWAIT_ACTION;
	} else if (form_match(text, code_form, &fields)) {
		state->awaited = AWAIT_PLACE;
	} else {
		return false;
	}
	hdl_fill(&state->report, &fields);
	return true;
}

static enum parse_result read_sequel(struct state *state, const char *text)
{
	struct finding *finding = &state->report.finding;
	struct fields fields;

	if (form_match(text, "Offending '{text}'", &fields)) {
		draft_set_text(finding, "expression", fields.text);
		return PARSE_OPEN;
	}
	if (uvm_restates(text, finding))
		return PARSE_DONE;
	/* The action block may lie some lines below its assertion, but has its scope. */
	if (!form_match_any(text, action_forms, &fields) ||
	    !str_starts(fields.function.start, finding->function ?: ""))
		return PARSE_ENDED;
	read_action(state, text, &fields);
	return PARSE_OPEN;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->report.finding;
	const char *text = line_body(line);
	struct fields fields;

	(void)scan;
	if (!finding->kind)
		return begin(state, text) ? PARSE_OPEN : PARSE_IGNORED;
	if (state->awaited == AWAIT_ACTION)
		return read_sequel(state, text);
	if (form_match_any(text, action_forms, NULL) || form_match(text, assertion_form, NULL) ||
	    form_match_any(text, LIST_OF(code_form, "$finish {*}", "UVM_{*}", ""), NULL))
		return PARSE_ENDED;
	if (state->awaited == AWAIT_MESSAGE) {
		finding_add_message(finding, text);
		return PARSE_DONE;
	}
	if (!finding->file &&
	    form_match_any(text, LIST_OF("{*}\"{path}\", {line}{*}", "{file}, {line}"), &fields))
		draft_fill(finding, &fields);
	else
		finding_add_message(finding, text);
	return PARSE_OPEN;
}

const struct parser parser_vcs = {
	.triggers = TRIGGERS(": started at ", "Error: \"", "Fatal: \"", "Error-["),
	.state_size = sizeof(struct state),
	.feed = feed,
	.close = hdl_close,
};
