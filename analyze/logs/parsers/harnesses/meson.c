/* Meson's line for each test, which it prints again under "Summary of Failures". */
#include "analyze/logs/parsers/harnesses/verdict.h"

static const char *const *const forms =
	LIST_OF("{number}/{number} {function} {_}FAIL {_}{number}.{number}{_}s{text}",
		"{number}/{number} {function} {_}TIMEOUT {_}{number}.{number}{_}s{text}",
		"{number}/{number} {function} {_}ERROR {_}{number}.{number}{_}s{text}",
		"{number}/{number} {function} {_}UNEXPECTEDPASS {_}{number}.{number}{_}s{text}");

static enum parse_result feed(void *state, const struct log_line *line, struct scan *scan)
{
	struct fields fields;

	(void)state;
	if (!form_match_any(line_body(line), forms, &fields))
		return PARSE_IGNORED;

	const char *result = skip_blanks(fields.function.start + fields.function.length);

	fields.type = (struct span){ result, strcspn(result, " ") };
	verdict_emit(scan, line, "meson", &fields, true);
	return PARSE_DONE;
}

const struct parser parser_meson = {
	.triggers = TRIGGERS(" FAIL ", " TIMEOUT ", " ERROR ", " UNEXPECTEDPASS "),
	.feed = feed,
};
