/* UVM's errors and fatals, in the standard layout and in OpenTitan's. */
#include "analyze/logs/parsers/simulators/hdl.h"
#include "base/path.h"

static const char *const *const layouts = LIST_OF(
	"{type} {file}({line}) @ {time}: {scope} [{id}]{text}",
	"{type} @ {time}: ({file}:{line}) [{id}]{text}",
	"{type} @ {time}: ({file}:{line}) {scope} [{id}]{text}",
	"{type} @ {time}: {scope} [{id}]{text}", "{type} @ {time}: {_}[{id}]{text}",
	"{type} {path}({line}) @ {time}: {scope} [{id}]{text}",
	"{type} {path}({line}) @ {time}: {_}[{id}]{text}", "{type} {path}({line}) @ {time}: {text}",
	"{type} @ {time}: {text}", "{type} {file}({line}){text}", "{type} @ {text}");

/* An unfinished $write may come first, but a lesser message or an echoed command only quotes the
 * word. */
static const char *find_severity(const char *text)
{
	const char *at = strstr(text, "UVM_");

	if (!at || (at > text && strchr("\"'^", at[-1])))
		return NULL;
	return (str_starts(at, "UVM_ERROR") || str_starts(at, "UVM_FATAL")) ? at : NULL;
}

static bool match_message(const char *text, struct fields *fields)
{
	text = find_severity(text);
	if (!text || !form_match_any(text, layouts, fields))
		return false;

	/* The verbosity may follow the severity in brackets. */
	fields->type.length = strlen("UVM_ERROR");
	/* An id may hold brackets of its own, and ends at the one before a blank. */
	while (fields->id.start && fields->text.length && *fields->text.start != ' ') {
		const char *end = strchr(fields->text.start, ']');

		if (!end)
			break;
		fields->id.length = (size_t)(end - fields->id.start);
		fields->text = span_of(end + 1);
	}
	return true;
}

bool uvm_restates(const char *text, const struct finding *assertion)
{
	struct fields fields;

	if (!match_message(text, &fields))
		return false;

	cleanup_free char *file = span_copy(fields.file);

	return span_is(fields.id, "ASSERT FAILED") ||
	       (file && assertion->file &&
		str_equal(path_basename(file), path_basename(assertion->file)));
}

/* The summary's count matters only where the log has lost the messages themselves. */
static enum parse_result read_count(const char *text, struct scan *scan)
{
	struct fields fields;

	if (!form_match(text, "{type}{_}:{_}{number}", &fields) || !find_severity(text))
		return PARSE_IGNORED;
	if (span_number(fields.number) > 0 && !emitted_any(scan, "hdl", NULL)) {
		struct finding finding = { .kind = "hdl", .weight = WEIGHT_VERDICT };

		fields.text = span_of(text);
		draft_fill(&finding, &fields);
		finding_set_damage(&finding, "only the report summary's count is in the log");
		draft_emit(scan, &finding);
	}
	return PARSE_DONE;
}

static enum parse_result feed(void *state, const struct log_line *line, struct scan *scan)
{
	struct hdl_report *report = state;
	struct finding *finding = &report->finding;
	const char *text = line_body(line);
	struct fields fields;

	if (!match_message(text, &fields))
		return read_count(text, scan);
	/* OpenTitan leaves the scope out where it is the id. */
	if (!fields.function.length && !span_is(fields.id, "ASSERT FAILED"))
		fields.function = fields.id;
	hdl_fill(report, &fields);
	draft_set_text(finding, "id", fields.id);
	finding->fatal = span_is(fields.type, "UVM_FATAL");
	return PARSE_DONE;
}

const struct parser parser_uvm = {
	.triggers = TRIGGERS("UVM_ERROR", "UVM_FATAL"),
	.state_size = sizeof(struct hdl_report),
	.feed = feed,
	.close = hdl_close,
};
