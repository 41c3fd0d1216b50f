/* Cadence Xcelium and Incisive: "xmsim: *E,CODE (file,line): (time T) ...". The code is the type.
 */
#include "analyze/logs/parsers/simulators/hdl.h"

struct state {
	struct hdl_report report;
	bool scope_follows; /* $error and $fatal print their scope and their message below */
};

static bool match_message(const char *text, struct fields *fields)
{
	struct fields head, rest;

	if (!form_match_any(text, LIST_OF("{*}: *E,{text}", "{*}: *F,{text}"), &head) ||
	    !form_match_any(head.text.start,
			    LIST_OF("{type} ({path},{line}|{column}): {text}",
				    "{type} ({path},{line}): {text}", "{type}: {text}"),
			    fields))
		return false;
	if (form_match(fields->text.start, "(time {time}){_}{text}", &rest)) {
		fields->time = rest.time;
		fields->text = span_is(rest.text, ".") ? span_of(NULL) : rest.text;
	}
	if (fields->text.start &&
	    form_match(fields->text.start, "Assertion {scope} has failed{*}", &rest)) {
		fields->function = rest.function;
		fields->text = span_of(NULL);
	}
	return true;
}

/* "ASSERT/ERROR (time 10 NS) from process :tb:check (architecture …)". Its message is below. */
static bool match_vhdl(const char *text, struct fields *fields)
{
	return form_match_any(text,
			      LIST_OF("{type} (time {time}) from {*}process {scope} {*}",
				      "{type} (time {time}) from {word} {scope} {*}",
				      "{type} (time {time}) from {word} {scope}"),
			      fields) &&
	       (str_starts(text, "ASSERT/") || str_starts(text, "REPORT/"));
}

static enum parse_result read_sequel(struct state *state, const char *text)
{
	struct finding *finding = &state->report.finding;
	struct fields fields;

	if (uvm_restates(text, finding))
		return PARSE_DONE;
	if (match_message(text, &fields)) {
		/* An assertion's action block, which has the message. */
		if (!str_equal(finding->type, "ASRTST") ||
		    !span_is(fields.time, state->report.time ?: "") ||
		    !(span_is(fields.type, "ERRSEV") || span_is(fields.type, "FATSEV")) ||
		    !span_is(fields.file, finding->file ?: ""))
			return PARSE_ENDED;
		finding->fatal = span_is(fields.type, "FATSEV");
		state->scope_follows = true;
		return PARSE_OPEN;
	}
	if (!*text || str_starts(text, "UVM_") || str_starts(text, "Simulation ") ||
	    strstr(text, ": *") || match_vhdl(text, &fields))
		return PARSE_ENDED;
	if (state->scope_follows && form_match(text, "{scope}", &fields)) {
		draft_fill(finding, &fields);
		state->scope_follows = false;
		return PARSE_OPEN;
	}
	if (form_match(text, "File: {path}, line = {line}{*}", &fields) ||
	    form_match_any(text, LIST_OF("Scope: {scope}", "Time: {time} + {number}"), &fields)) {
		hdl_fill(&state->report, &fields);
		return PARSE_OPEN;
	}
	if (finding->message || str_equal(finding->type, "ASRTST"))
		return PARSE_IGNORED;
	finding_add_message(finding, text);
	return PARSE_DONE;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	const char *text = line_body(line);
	struct fields fields;

	if (state->report.finding.kind)
		return read_sequel(state, text);
	if (!match_message(text, &fields) && !match_vhdl(text, &fields))
		return PARSE_IGNORED;
	/* xrun only says that one of its steps failed. */
	if (form_match(text, "{word}run: *E,{word}ERR: {*}", NULL) &&
	    emitted_any(scan, "hdl", NULL))
		return PARSE_DONE;
	hdl_fill(&state->report, &fields);
	state->report.finding.fatal = strstr(text, ": *F,") || strstr(text, "/FAILURE (time ");
	state->scope_follows = span_is(fields.type, "ERRSEV") || span_is(fields.type, "FATSEV");
	return PARSE_OPEN;
}

const struct parser parser_xcelium = {
	.triggers = TRIGGERS(": *E,", ": *F,", "T/ERROR (time ", "T/FAILURE (time "),
	.state_size = sizeof(struct state),
	.patience = 2,
	.feed = feed,
	.close = hdl_close,
};
