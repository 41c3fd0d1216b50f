/* Verilator's errors, from a running model or from the compiler. */
#include "analyze/logs/parsers/simulators/hdl.h"

static const struct message {
	const char *form;
	const char *type; /* NULL: the severity, or the code that follows it */
} messages[] = {
	{ "{path}:{line}: Assertion failed in {scope}: {text}", "Assertion failed" },
	{ "{path}:{line}: Assertion failed in {scope}", "Assertion failed" },
	{ "{path}:{line}: Verilog $stop", "Verilog $stop" },
	{ .form = "{file}:{line}:{column}: {text}" },
	{ .form = "{file}:{line}: {text}" },
	{ .form = "{text}" },
};

static bool match_error(const char *text, struct fields *fields)
{
	const char *at = strstr(text, "%Error") ?: strstr(text, "%Fatal");
	struct fields head, clock = { 0 };

	if (!at || !form_match_any(at, LIST_OF("%Error-{type}: {text}", "%{type}: {text}"), &head))
		return false;
	form_match(text, "{*}[{time}] %{*}", &clock);
	array_foreach(message, messages) {
		if (!form_match(head.text.start, message->form, fields))
			continue;
		fields->type = message->type ? span_of(message->type) : head.type;
		fields->time = clock.time;
		break;
	}
	return true;
}

static enum parse_result feed(void *state, const struct log_line *line, struct scan *scan)
{
	struct hdl_report *report = state;
	struct finding *finding = &report->finding;
	const char *text = line_body(line);
	struct fields fields;
	bool error = match_error(text, &fields);

	if (finding->kind) {
		if (str_equal(text, "Aborting...")) {
			finding->fatal = true;
			return PARSE_DONE;
		}
		/* A failed assertion calls $stop, which is an error too. */
		if (error && span_is(fields.type, "Verilog $stop") &&
		    span_number(fields.line) == finding->line)
			return PARSE_OPEN;
		return error ? PARSE_ENDED : PARSE_IGNORED;
	}
	if (!error)
		return PARSE_IGNORED;
	if ((strstr(text, "Exiting due to") || strstr(text, "Command Failed")) &&
	    emitted_any(scan, "hdl", NULL))
		return PARSE_DONE;
	hdl_fill(report, &fields);
	return PARSE_OPEN;
}

const struct parser parser_verilator = {
	.triggers = TRIGGERS("%Error", "%Fatal"),
	.state_size = sizeof(struct hdl_report),
	.patience = 10,
	.feed = feed,
	.close = hdl_close,
};
