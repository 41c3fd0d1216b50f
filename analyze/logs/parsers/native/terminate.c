/* std::terminate, as libstdc++ and libc++abi announce it. */
#include "analyze/logs/parsers/common/draft.h"

static const struct announcement {
	const char *form;
	const char *type; /* NULL: the exception's class, as printed */
} announcements[] = {
	{ .form = "{*}terminate called after throwing an instance of '{words}'{*}" },
	{ .form = "{*}terminating {*} uncaught exception of type {words}: {text}" },
	{ .form = "{*}terminating {*} uncaught exception of type {words}" },
	{ "{*}terminate called without an active exception", "terminate called" },
	{ "{*}pure virtual method called", "pure virtual method called" },
	{ "{*}Pure virtual function called!", "pure virtual method called" },
};

static bool begin(struct finding *finding, const char *text)
{
	struct fields fields;

	array_foreach(announcement, announcements) {
		if (!form_match(text, announcement->form, &fields))
			continue;
		finding->kind = "exception";
		finding->type = xstrdup_or_null(announcement->type);
		finding->fatal = true;
		finding->check = span_copy(fields.text);
		draft_fill(finding, &fields);
		draft_set_text(finding, "language", span_of("c++"));
		return true;
	}
	return false;
}

static enum parse_result feed(void *state, const struct log_line *line, struct scan *scan)
{
	struct finding *finding = state;
	const char *text = line_body(line);
	struct fields fields;

	(void)scan;
	if (!finding->kind) {
		if (!begin(finding, text))
			return PARSE_IGNORED;
		return finding->check ? PARSE_DONE : PARSE_OPEN;
	}
	if (form_match(text, "what():{text}", &fields)) {
		finding->check = span_copy(fields.text);
		draft_fill(finding, &fields);
		return PARSE_DONE;
	}
	if (str_starts(finding->type ?: "", "pure") && strstr(text, "without an active exception"))
		return PARSE_DONE;
	return strstr(text, "terminate called after") ? PARSE_ENDED : PARSE_IGNORED;
}

const struct parser parser_terminate = {
	.triggers = TRIGGERS("terminate called ", " uncaught exception of type ", "ure virtual "),
	.state_size = sizeof(struct finding),
	.patience = 5,
	.feed = feed,
	.close = draft_close,
};
