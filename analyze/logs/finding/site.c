#include "analyze/logs/finding/site.h"

#include <inttypes.h>

#include "analyze/logs/finding/frames.h"
#include "analyze/logs/reader/shape.h"
#include "base/path.h"
#include "base/text.h"

/* After "got" or "crc=", "beef" is a number and not a word. */
static bool is_value_due(const char *text, const char *at)
{
	static const char *const labels[] = { "got",  "expected", "exp",    "actual", "value",
					      "data", "byte",	  "word",   "crc",    "sum",
					      "addr", "address",  "opcode", "status", "tag",
					      "read", "wrote" };
	const char *end = at;

	while (end > text && (end[-1] == ' ' || end[-1] == ':'))
		end--;
	if (end > text && end[-1] == '=')
		return true;
	array_foreach(label, labels) {
		size_t length = strlen(*label);

		if ((size_t)(end - text) >= length && !strncasecmp(end - length, *label, length))
			return true;
	}
	return false;
}

/* Past the number at `at`, in any base and with any unit or Verilog's width; or `at` itself. */
static const char *skip_any_number(const char *text, const char *at)
{
	const char *end = at + (*at == '-' && is_digit(at[1]) && (at == text || !is_alnum(at[-1])));
	bool starts_word = at == text || !is_alnum(at[-1]);
	bool has_digit = false;

	if (starts_word && (is_digit(*end) || shape_skip(end, "'hf"))) {
		while (is_alnum(*end) ||
		       ((*end == '.' || *end == '_' || *end == ',') && is_digit(end[1])) ||
		       (*end == '\'' && end[1] && strchr("bodh", end[1])))
			end++;
		return end;
	}
	if (!starts_word)
		return shape_skip(at, "#") ?: at;
	for (; is_hex(*end); end++)
		has_digit |= is_digit(*end);
	if (is_alnum(*end) || *end == '_')
		return at;
	/* A byte such as "fe" has no digit one time in seven, so short words are numbers too. */
	return has_digit || end - at <= 2 || end - at >= 8 || is_value_due(text, at) ? end : at;
}

void text_add_without_numbers(struct buf *key, const char *text)
{
	for (const char *at = text, *end; *at; at = end) {
		if ((end = skip_any_number(text, at)) > at) {
			buf_add_char(key, '#');
			continue;
		}
		for (end++; is_letter(*at) && is_letter(*end);)
			end++;
		if (*at != ' ') /* padding varies with the numbers */
			buf_add(key, at, (size_t)(end - at));
	}
}

static void add_field(struct buf *key, const char *text)
{
	buf_add_str(key, text ?: "");
	buf_add_char(key, '\n');
}

/* NULL if the stack has no frame that counts. */
static char *stack_key(const struct finding *finding, const struct stack *stack,
		       struct stack_detail detail)
{
	struct top_frames top = stack_top_frames(stack, detail.depth, true);
	char *recursion = finding->match & MATCH_RECURSION ? stack_recursion(stack) : NULL;
	struct buf key = { 0 };

	if (recursion || !top.count)
		return recursion;
	for (size_t i = 0; i < top.count; i++) {
		const struct frame *frame = top.items[i];
		cleanup_free char *name = frame_name(frame);

		add_field(&key,
			  !frame->function && frame->file ? path_basename(frame->file) : name);
		/* A kernel's frame is known by its offset, with or without symbols for its line. */
		if (detail.offsets && finding->match & MATCH_OFFSET && frame->symbol_size)
			buf_printf(&key, "+%" PRIx64 "\n", frame->symbol_offset);
		else if (i == 0 && (frame->function ? detail.line_in_function : detail.line_alone))
			buf_printf(&key, ":%ld\n", frame->line);
	}
	return buf_take(&key);
}

char *finding_stacks_key(const struct finding *finding, struct stack_detail detail)
{
	cleanup_strv struct strv keys = { 0 };

	vec_foreach(stack, &finding->stacks) {
		char *key = stack->identifies ? stack_key(finding, stack, detail) : NULL;

		if (key)
			strv_push_owned(&keys, key);
	}
	if (finding->match & MATCH_UNORDERED)
		strv_sort(&keys);
	return keys.count ? strv_join(&keys, "\n") : NULL;
}

void finding_add_site(const struct finding *finding, const char *check, struct buf *key)
{
	static const struct stack_detail all = { IDENTITY_DEPTH, true, true, true };
	cleanup_free char *stacks = finding_stacks_key(finding, all);

	add_field(key, finding->kind);
	add_field(key, finding->type);
	add_field(key, stacks);
	if (!stacks || str_equal(finding->kind, KIND_TEST)) {
		add_field(key, finding->file ? path_basename(finding->file) : NULL);
		add_field(key, finding->function);
		if (finding->line)
			buf_printf(key, "%ld\n", finding->line);
	}
	if (finding->cause)
		add_field(key, finding->cause);
	else if (check)
		text_add_without_numbers(key, check);
}
