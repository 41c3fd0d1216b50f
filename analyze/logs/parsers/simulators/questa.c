/* Questa and ModelSim: "** Error: message", and below it the time, the scope and the file. */
#include "analyze/logs/parsers/simulators/hdl.h"

static bool match_message(const char *text, struct fields *fields)
{
	struct fields place;

	if (!form_match_any(
		    text, LIST_OF("** {type}: {text}", "** {type} ({word}): {text}", "** {type}:"),
		    fields) ||
	    !(span_is(fields->type, "Error") || span_is(fields->type, "Fatal") ||
	      span_is(fields->type, "Failure")))
		return false;
	if (fields->text.start &&
	    form_match_any(fields->text.start,
			   LIST_OF("({id}) {file}({line}): {text}", "{file}({line}): ({id}) {text}",
				   "{file}({line}): {text}", "(v{word}) {text}"),
			   &place) &&
	    (!place.file.start || memchr(place.file.start, '.', place.file.length))) {
		place.type = fields->type;
		*fields = place;
	}
	return true;
}

/* Which of the labelled parts a line has depends on the language and on what failed. */
static void read_place(struct hdl_report *report, const char *text)
{
	static const char *const parts[] = {
		"Time: {time} Started: {*}",
		"Time: {time}  {*}",
		"{*} Scope: {scope} {*}",
		"{*} Process: {scope}/#FORK#{*}", /* the rest is an address */
		"{*} Process: {scope} {*}",
		"{*} Instance: {scope} {*}",
		"{*} Region: {scope} {*}",
		"{*} File: {path} Line: {line} {*}",
		"{*} File: {path} ",
	};
	cleanup_free char *padded = xasprintf("%s ", text);
	struct fields fields;

	array_foreach(part, parts)
		if (form_match(padded, *part, &fields))
			hdl_fill(report, &fields);
	if (form_match(text, "{*} Expr: {text}", &fields))
		draft_set_text(&report->finding, "expression", fields.text);
}

/* A place that follows is more exact: the one before may be the caller's, or the includer's. */
static bool read_exact_place(struct finding *finding, const char *text)
{
	struct fields fields;

	if (!form_match_any(text,
			    LIST_OF("Fatal error in Task {scope} at {path} line {line}",
				    "Fatal error in Function {scope} at {path} line {line}",
				    "Fatal error in {*} at {path} line {line}",
				    "** at {path}({line}): ({word}) {text}",
				    "** at {path}({line}): {text}"),
			    &fields))
		return false;
	if (fields.function.length)
		str_replace(&finding->function, NULL);
	if (fields.text.length)
		str_replace(&finding->message, NULL);
	finding->line = 0;
	draft_fill(finding, &fields);
	return true;
}

static enum parse_result feed(void *state, const struct log_line *line, struct scan *scan)
{
	struct hdl_report *report = state;
	const char *text = line_body(line);
	struct fields fields;

	(void)scan;
	if (report->finding.kind) {
		if (read_exact_place(&report->finding, text))
			return PARSE_DONE;
		if (report->time || str_starts(text, "** "))
			return PARSE_ENDED;
		if (!str_starts(text, "Time: "))
			return PARSE_IGNORED;
		read_place(report, text);
		return report->finding.fatal ? PARSE_OPEN : PARSE_DONE;
	}
	if (!match_message(text, &fields))
		return PARSE_IGNORED;
	hdl_fill(report, &fields);
	report->finding.fatal = !span_is(fields.type, "Error");
	if (form_match(text, "{*} (v{word}-{number}) {*}", &fields))
		draft_set_number(&report->finding, "message_number", fields.number);
	return PARSE_OPEN;
}

const struct parser parser_questa = {
	.triggers = TRIGGERS("** Error", "** Fatal", "** Failure"),
	.state_size = sizeof(struct hdl_report),
	.patience = 5,
	.feed = feed,
	.close = hdl_close,
};
