/* CTest's line for each test, and its closing list of those that failed. */
#include "analyze/logs/parsers/harnesses/verdict.h"

/* The closing list has other words for the same endings. */
static const struct ending {
	const char *listed;
	const char *type;
} endings[] = {
	{ "SEGFAULT", "SegFault" },
	{ "ILLEGAL", "Illegal" },
	{ "NUMERICAL", "Numerical" },
};

static bool match_result(const char *text, struct fields *fields)
{
	struct fields result;

	if (!form_match(text, "{*}Test {_}#{number}: {function} .{text}", fields))
		return false;

	const char *rest = fields->text.start + strspn(fields->text.start, ".");

	if (strstr(rest, "***Skipped") || strstr(rest, "(Disabled)") ||
	    !form_match_any(rest,
			    LIST_OF("***Exception: {type} {*}", "{words}***Exception: {*}",
				    "***{words}  {*}", "***{words} {number}.{number} sec"),
			    &result))
		return false;
	fields->type = result.type;
	fields->text = span_of(NULL);
	return true;
}

/* A test's name may hold brackets too, and its labels may follow. */
static bool match_listed(const char *text, struct fields *fields)
{
	const char *last = strrchr(text, '(');
	struct fields name;

	if (!last || !form_match(text, "{number} - {function} ({*}", &name) ||
	    !form_match(last, "({words}){*}", fields))
		return false;
	fields->function =
		(struct span){ name.function.start, (size_t)(last - name.function.start) };
	array_foreach(ending, endings)
		if (span_is(fields->type, ending->listed))
			fields->type = span_of(ending->type);
	return true;
}

static enum parse_result feed(void *state, const struct log_line *line, struct scan *scan)
{
	bool *listing = state;
	const char *text = line_body(line);
	struct fields fields;

	if (*listing) {
		if (!match_listed(text, &fields))
			return PARSE_ENDED;
		verdict_emit(scan, line, "ctest", &fields, true);
		return PARSE_OPEN;
	}
	*listing = str_equal(text, "The following tests FAILED:");
	if (*listing)
		return PARSE_OPEN;
	if (!match_result(text, &fields))
		return PARSE_IGNORED;
	verdict_emit(scan, line, "ctest", &fields, false);
	return PARSE_DONE;
}

static void close_list(void *listing, bool cut, struct scan *scan)
{
	(void)cut;
	(void)scan;
	*(bool *)listing = false;
}

const struct parser parser_ctest = {
	.triggers = TRIGGERS("***Failed", "***Exception", "***Timeout", "***Not Run",
			     "The following tests FAILED:"),
	.state_size = sizeof(bool),
	.feed = feed,
	.close = close_list,
};
