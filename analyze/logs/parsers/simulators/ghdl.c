/* GHDL's VHDL assertions and reports of severity error or failure. */
#include "analyze/logs/parsers/simulators/hdl.h"

static enum parse_result feed(void *state, const struct log_line *line, struct scan *scan)
{
	struct hdl_report *report = state;
	struct fields fields;

	(void)scan;
	if (!form_match(line_body(line), "{path}:{line}:{column}:@{time}:({words}): {text}",
			&fields))
		return PARSE_IGNORED;
	hdl_fill(report, &fields);
	report->finding.fatal = str_ends(report->finding.type ?: "", "failure");
	return PARSE_DONE;
}

const struct parser parser_ghdl = {
	.triggers = TRIGGERS("(assertion error)", "(assertion failure)", "(report error)",
			     "(report failure)"),
	.state_size = sizeof(struct hdl_report),
	.feed = feed,
	.close = hdl_close,
};
