#include "analyze/compare/sameness/identity.h"

#include <inttypes.h>

#include "analyze/logs/finding/frames.h"
#include "analyze/logs/reader/shape.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/text.h"

static void add_field(struct buf *key, const char *text)
{
	buf_add_str(key, text ?: "");
	buf_add_char(key, '\n');
}

/* An edit moves lines, so across runs they count only where little else tells two sites apart. */
static bool line_counts(const struct finding *finding, const char *function, enum key_level level)
{
	bool is_ubsan = str_equal(finding->kind, "ubsan");

	if (level == KEY_GROUP)
		return !function && (is_ubsan || (!finding->check && !finding->cause));
	return level == KEY_SITE || !function || is_ubsan;
}

static char *stack_key(const struct finding *finding, const struct stack *stack,
		       enum key_level level)
{
	struct top_frames top =
		stack_top_frames(stack, level == KEY_GROUP ? 1 : IDENTITY_DEPTH, true);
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
		if (finding->match & MATCH_OFFSET && level != KEY_GROUP && frame->symbol_size)
			buf_printf(&key, "+%" PRIx64 "\n", frame->symbol_offset);
		else if (i == 0 && line_counts(finding, frame->function, level))
			buf_printf(&key, ":%ld\n", frame->line);
	}
	return buf_take(&key);
}

/* Returns whether there were any. */
static bool add_stacks(const struct finding *finding, enum key_level level, struct buf *key)
{
	cleanup_strv struct strv keys = { 0 };

	vec_foreach(stack, &finding->stacks) {
		char *text = stack->identifies ? stack_key(finding, stack, level) : NULL;

		if (text)
			strv_push_owned(&keys, text);
	}
	if (finding->match & MATCH_UNORDERED)
		strv_sort(&keys);
	strv_foreach(text, &keys)
		add_field(key, text);
	return keys.count;
}

/* A test's name or a scope, without the parameters and indices of one instance. */
static void add_general_name(const struct finding *finding, struct buf *key)
{
	bool is_test = str_equal(finding->kind, KIND_TEST);

	for (const char *at = finding->function ?: ""; *at;) {
		const char *end = shape_skip(at, "[#]");

		if (is_test && !end)
			end = *at == '[' ? at + strlen(at) : shape_skip(at, "/#");
		if (end)
			at = end;
		else
			buf_add_char(key, *at++);
	}
	buf_add_char(key, '\n');
}

static void add_place(const struct finding *finding, enum key_level level, bool has_stacks,
		      struct buf *key)
{
	bool is_test = str_equal(finding->kind, KIND_TEST);
	bool has_text = finding->check || finding->cause;

	if (has_stacks && (!is_test || level == KEY_GROUP))
		return;
	add_field(key, finding->file ? path_basename(finding->file) : NULL);
	if (level != KEY_GROUP)
		add_field(key, finding->function);
	else if (!is_test || !finding->file || !has_text)
		add_general_name(finding, key);
	if (finding->line && line_counts(finding, finding->function, level))
		buf_printf(key, "%ld\n", finding->line);
}

void finding_add_key(const struct finding *finding, enum key_level level, const struct noise *noise,
		     struct buf *key)
{
	add_field(key, finding->kind);
	add_field(key, finding->type);
	add_place(finding, level, add_stacks(finding, level, key), key);
	if (finding->check && level == KEY_SIGNATURE)
		noise_mask(noise, finding->check, strlen(finding->check), key);
	else if (finding->cause)
		add_field(key, finding->cause);
	else if (finding->check)
		noise_mask_loosely(noise, finding->check, key);
	if (finding->values && level == KEY_SIGNATURE)
		noise_mask(noise, finding->values, strlen(finding->values), key);
}

char *key_digest(const struct buf *key)
{
	struct digest digest = digest_of_bytes(buf_str(key), key->length);

	return xasprintf("%d-%.16s", RULES_VERSION, digest.hex);
}
