/* UBSan: one line, which may begin in mid-line, and then perhaps notes, a stack and a summary. */
#include "analyze/logs/parsers/sanitizers/stacks.h"
#include "analyze/logs/reader/shape.h"

struct state {
	struct sanitizer_report report;
	char *summary_path;
};

/* The message names no check, and the summary names one only under report_error_type=1. */
static const struct check {
	const char *form;
	const char *name;
} checks[] = {
	{ "signed integer overflow{*}", "signed-integer-overflow" },
	{ "unsigned integer overflow{*}", "unsigned-integer-overflow" },
	{ "negation of {*}; cast to an unsigned type{*}", "signed-integer-overflow" },
	{ "negation of -{*}", "signed-integer-overflow" },
	{ "negation of {*}", "unsigned-integer-overflow" },
	{ "division of {*} by -1 {*}", "signed-integer-overflow" },
	{ "division by zero", "integer-divide-by-zero" },
	{ "shift exponent {*}", "shift-exponent" },
	{ "left shift of {*} type 'unsigned {*}", "unsigned-shift-base" },
	{ "left shift of {*}", "shift-base" },
	{ "index {*} out of bounds {*}", "bounds" },
	{ "access out of bounds", "local-bounds" },
	{ "applying {*}offset {*}", "pointer-overflow" },
	{ "{word} of unsigned offset {*}", "pointer-overflow" },
	{ "pointer index expression {*}", "pointer-overflow" },
	{ "null pointer passed as argument {*}", "nonnull-attribute" },
	{ "null pointer returned from {*}", "returns-nonnull-attribute" },
	{ "_Nonnull binding to null pointer {*}", "nullability-assign" },
	{ "{*} null pointer of type {*}", "null" },
	{ "{*} misaligned address {*}", "alignment" },
	{ "assumption of {*} byte alignment {*}", "alignment" },
	{ "{*} with insufficient space for an object {*}", "object-size" },
	{ "{*} which does not point to an object of type {*}", "vptr" },
	{ "execution reached an unreachable {*}", "unreachable" },
	{ "execution reached a __builtin_unreachable{*}", "unreachable" },
	{ "execution reached the end of a value-returning {*}", "return" },
	{ "variable length array bound {*}", "vla-bound" },
	{ "{*} is outside the range of representable values {*}", "float-cast-overflow" },
	{ "load of value {*} for type '{*}bool'{*}", "bool" },
	{ "load of value {*} for type '_Bool'{*}", "bool" },
	{ "load of value {*} for type 'BOOL'{*}", "bool" },
	{ "load of value {*}", "enum" },
	{ "passing zero to {*}", "builtin" },
	{ "assumption is violated {*}", "builtin" },
	{ "call to function {*} incorrect function type {*}", "function" },
	{ "control flow integrity check {*}", "cfi" },
	{ "invalid ObjC cast{*}", "objc-cast" },
	{ "implicit conversion {*}", "implicit-conversion" },
};

/* Three checks share one message, and differ in the widths and signs that it gives. */
static const char *conversion_check(const char *message)
{
	struct fields fields;

	if (!form_match(message, "{*} ({number}-bit, {type}) to type {*} ({line}-bit, {id})",
			&fields))
		return "implicit-conversion";
	if (span_number(fields.line) >= span_number(fields.number))
		return "implicit-integer-sign-change";
	return span_is(fields.type, "unsigned") && span_is(fields.id, "unsigned")
		       ? "implicit-unsigned-integer-truncation"
		       : "implicit-signed-integer-truncation";
}

static const char *check_name(const char *message)
{
	array_foreach(check, checks)
		if (form_match(message, check->form, NULL))
			return str_equal(check->name, "implicit-conversion")
				       ? conversion_check(message)
				       : check->name;
	return NULL;
}

static const char *next_word(const char *at)
{
	at = strchr(at, ' ');
	return at ? at + 1 : NULL;
}

/* "src/my" may go on after a blank, but "3/10" and "data/in.txt" are whole. */
static bool may_begin_path(const char *word)
{
	size_t length = strcspn(word, " ");
	const char *slash = memrchr(word, '/', length);

	return slash && !is_digit(*word) && is_alnum(word[length - 1]) &&
	       !memchr(slash, '.', length - (size_t)(slash - word));
}

/*
 * Where the path begins in `text`, which may start with an unfinished line. A path may hold blanks,
 * so `witness`, the same file as a frame or the summary has it, is the best guide.
 */
static const char *find_path(const char *text, const char *witness)
{
	const char *last = strrchr(text, ' ') ? strrchr(text, ' ') + 1 : text;
	const char *start = NULL;

	for (const char *at = text; witness && at; at = next_word(at))
		if (*at != ' ' && str_ends(witness, at))
			return at;
	for (const char *at = text; at; at = next_word(at))
		if (*at == '/' || str_starts(at, "./") || str_starts(at, "../"))
			start = at == last || may_begin_path(at) ? at : NULL;
		else if (!start && may_begin_path(at))
			start = at;
	start = start ?: last;
	return str_starts(start, "...") ? start + strspn(start, ".") : start;
}

static void trim_path(struct state *state)
{
	struct finding *finding = &state->report.finding;
	const struct stack *stack = finding_last_stack(finding);
	const char *witness = state->summary_path
				      ?: stack && stack->count ? stack->items[0].file
							       : NULL;

	if (finding->file)
		str_replace(&finding->file, xstrdup(find_path(finding->file, witness)));
	str_replace(&state->summary_path, NULL);
}

static bool begin(struct finding *finding, const char *text)
{
	struct fields fields;

	if (!form_match_any(text,
			    LIST_OF("{path}:{line}:{column}: runtime error: {text}",
				    "{path}:{line}: runtime error: {text}",
				    "{*}<unknown>: runtime error: {text}",
				    "{*}+0x{hex}): runtime error: {text}"),
			    &fields))
		return false;

	const char *name = check_name(fields.text.start);

	/* Go and others say "runtime error" too, but only UBSan gives a column. */
	if (!name && !fields.column.length)
		return false;
	finding->kind = "ubsan";
	finding->type = xstrdup(name ?: "undefined-behavior");
	finding->fatal = str_equal(name, "unreachable") || str_equal(name, "return");
	draft_fill(finding, &fields);
	draft_set_number(finding, "column", fields.column);
	return true;
}

static enum parse_result feed(void *opaque, const struct log_line *line, struct scan *scan)
{
	struct state *state = opaque;
	struct sanitizer_report *report = &state->report;
	struct finding *finding = &report->finding;
	const char *text = line_body(line);
	struct fields fields;
	long number;

	(void)scan;
	if (!finding->kind)
		return begin(finding, text) ? PARSE_OPEN : PARSE_IGNORED;
	if (sanitizer_is_headline(text) || (!*text && finding->stacks.count))
		return PARSE_ENDED;
	if (strstr(text, "SUMMARY: UndefinedBehaviorSanitizer")) {
		if (form_match(text, "{*}Sanitizer: {word} {path}:{line}{*}", &fields))
			state->summary_path = span_copy(fields.file);
		return PARSE_DONE;
	}
	if (sanitizer_is_frame(text, &number)) {
		if (number < report->next_frame || (number > 0 && !finding->stacks.count))
			return PARSE_ENDED;
		sanitizer_read_stacks(report, text, NULL);
		return PARSE_OPEN;
	}
	if (finding->stacks.count ||
	    !form_match_any(text, LIST_OF("{word}: note: {*}", "{path}:{line}:{column}: note: {*}"),
			    NULL))
		return PARSE_IGNORED;
	finding_add_message(finding, strstr(text, "note: "));
	return PARSE_OPEN;
}

static void close_report(void *opaque, bool cut, struct scan *scan)
{
	struct state *state = opaque;
	struct finding *finding = &state->report.finding;
	struct stack *stack = finding_last_stack(finding);

	trim_path(state);
	if (cut && stack)
		draft_cut_off(finding, "stack ends");
	/* gcc's frames have no column, which tells two sites in one function from a moved one. */
	if (stack && stack->count && stack->items[0].line == finding->line &&
	    !stack->items[0].column)
		stack->items[0].column = (long)json_get_integer(finding->details, "column");
	sanitizer_emit(&state->report, scan);
}

const struct parser parser_ubsan = {
	.triggers = TRIGGERS(": runtime error: "),
	.state_size = sizeof(struct state),
	.patience = 20,
	.feed = feed,
	.close = close_report,
};
