/* Icarus Verilog's $error and $fatal: a message, and below it the time and the scope. */
#include "analyze/logs/parsers/simulators/hdl.h"

static bool match_message(const char *text, struct fields *fields)
{
	text = strstr(text, "ERROR: ") ?: strstr(text, "FATAL: ");
	if (!text || !form_match(text, "{type}: {path}:{line}:{text}", fields))
		return false;

	cleanup_free char *file = span_copy(fields->file);
	const char *extension = file ? strrchr(file, '.') : NULL;

	return extension && str_in(extension, LIST_OF(".v", ".sv", ".vh", ".svh", ".vl", ".inc"));
}

static enum parse_result feed(void *state, const struct log_line *line, struct scan *scan)
{
	struct hdl_report *report = state;
	const char *text = line_body(line);
	struct fields fields;

	(void)scan;
	if (report->finding.kind) {
		if (form_match(text, "Time: {time} Scope: {function}", &fields)) {
			hdl_fill(report, &fields);
			return PARSE_DONE;
		}
		return match_message(text, &fields) || str_starts(text, "WARNING: ")
			       ? PARSE_ENDED
			       : PARSE_IGNORED;
	}
	if (!match_message(text, &fields))
		return PARSE_IGNORED;
	hdl_fill(report, &fields);
	report->finding.fatal = span_is(fields.type, "FATAL");
	return PARSE_OPEN;
}

const struct parser parser_icarus = {
	.triggers = TRIGGERS("ERROR: ", "FATAL: "),
	.state_size = sizeof(struct hdl_report),
	.patience = 10,
	.feed = feed,
	.close = hdl_close,
};
