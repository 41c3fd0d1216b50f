#include "analyze/compare/sameness/sameness.h"

#include <inttypes.h>

#include "analyze/compare/sameness/stacks.h"
#include "analyze/logs/finding/frames.h"
#include "analyze/logs/finding/site.h"
#include "analyze/logs/reader/shape.h"
#include "analyze/logs/scan/scan.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/text.h"

struct pair {
	const struct finding *a;
	const struct finding *b;
	bool same_code;
	bool compared_stacks;
};

/* One respect in which findings can differ. Two differ in it only if both show it. */
struct trait {
	const char *mismatch;
	/* As a finding shows it at a level; NULL if it does not, or if it does not count there. */
	char *(*text)(const struct finding *finding, enum sameness level);
	enum sameness from;  /* the loosest level at which it counts */
	bool has_noise;	     /* the text is masked first */
	bool without_stacks; /* it counts only where there are no stacks to go by */
	/* Optional: whether a pair agrees in a way that their texts cannot tell. */
	bool (*agrees)(const struct pair *pair);
	/* Optional: replaces the comparison of texts, and gives its own words. */
	const char *(*compare)(struct pair *pair);
};

static bool is_test(const struct finding *finding)
{
	return str_equal(finding->kind, KIND_TEST);
}

/* UBSan's text names only the operation, which a function may well have twice. */
static bool is_known_by_line(const struct finding *finding)
{
	return str_equal(finding->kind, "ubsan");
}

static bool has_frames(const struct finding *finding)
{
	vec_foreach(stack, &finding->stacks)
		if (stack->identifies && stack_top_frames(stack, 1, true).count)
			return true;
	return false;
}

bool finding_has_place(const struct finding *finding)
{
	return finding->file || (finding->function && !is_test(finding)) || has_frames(finding);
}

/* Without a backtrace a panic has no function, and its words fit every assert_eq! of its file. */
static bool is_placed_by_test(const struct finding *finding)
{
	return str_equal(finding->kind, "panic") && finding->test && !finding->function &&
	       !has_frames(finding);
}

static char *kind_text(const struct finding *finding, enum sameness level)
{
	(void)level;
	return xstrdup(finding->kind);
}

/* A harness gives a type in some of its reports of one failure, and not in others. */
static char *type_text(const struct finding *finding, enum sameness level)
{
	(void)level;
	return is_test(finding) ? xstrdup_or_null(finding->type) : xstrdup(finding->type ?: "");
}

/* For a group, without the parameters of one instance: "Sizes.Fit/3", "test_fit[3-big]". */
static char *test_text(const struct finding *finding, enum sameness level)
{
	struct buf name = { 0 };

	if (level == SAME_GROUP && is_placed_by_test(finding))
		return xstrdup(finding->test);
	if (!is_test(finding) || !finding->function)
		return NULL;
	if (level != SAME_GROUP)
		return xstrdup(finding->function);
	if (has_frames(finding))
		return NULL;
	for (const char *at = finding->function, *end; *at && (*at != '[' || !name.length);
	     at = end)
		if (!(end = shape_skip(at, "/#")))
			buf_add(&name, at, (size_t)((end = at + 1) - at));
	return buf_take(&name);
}

/* An edit moves lines, so in a key they count only where little else tells two sites apart. */
static bool line_counts(const struct finding *finding, bool in_function, enum sameness level)
{
	if (level == SAME_GROUP)
		return !in_function &&
		       (is_known_by_line(finding) || (!finding->check && !finding->cause));
	return level == SAME_PAIR || !in_function || is_known_by_line(finding);
}

static char *stacks_text(const struct finding *finding, enum sameness level)
{
	return finding_stacks_key(finding,
				  (struct stack_detail){
					  .depth = level == SAME_GROUP ? 1 : IDENTITY_DEPTH,
					  .offsets = level != SAME_GROUP,
					  .line_in_function = line_counts(finding, true, level),
					  .line_alone = line_counts(finding, false, level),
				  });
}

static const char *compare_stacks(struct pair *pair)
{
	return stacks_mismatch(pair->a, pair->b, pair->same_code, &pair->compared_stacks);
}

/*
 * Without template arguments, which gcc prints as "Ring<T>" and clang as "Ring<int>". For a group,
 * a simulator's scope also loses its indices and the sequence that UVM puts after "@@".
 */
static char *function_text(const struct finding *finding, enum sameness level)
{
	struct buf name = { 0 };
	int depth = 0;

	if (is_test(finding) || !finding->function)
		return NULL;
	for (const char *at = finding->function; *at; at++) {
		const char *index_end = level == SAME_GROUP ? shape_skip(at, "[#]") : NULL;

		if (level == SAME_GROUP && str_starts(at, "@@"))
			break;
		if (index_end)
			at = index_end - 1;
		else if (*at == '<' && name.length && strchr(at, '>'))
			depth++;
		else if (*at == '>' && depth)
			depth--;
		else if (*at != ' ' && !depth)
			buf_add_char(&name, *at);
	}
	if (level == SAME_GROUP) {
		cleanup_free char *scope = buf_take(&name);

		return text_without_sequences(scope);
	}
	return buf_take(&name);
}

static char *file_text(const struct finding *finding, enum sameness level)
{
	if (!finding->file)
		return NULL;
	return xstrdup(level == SAME_PAIR ? finding->file : path_basename(finding->file));
}

static bool is_one_file(const struct pair *pair)
{
	return same_source(pair->a->file, pair->b->file);
}

static char *line_text(const struct finding *finding, enum sameness level)
{
	return finding->line && line_counts(finding, finding->function, level)
		       ? xasprintf("%ld", finding->line)
		       : NULL;
}

static bool may_have_moved(const struct pair *pair)
{
	const struct finding *a = pair->a, *b = pair->b;

	return !pair->same_code && a->function && b->function && !is_known_by_line(a) &&
	       (is_test(a) || (a->check && b->check));
}

static const char *compare_presence_of_place(struct pair *pair)
{
	const struct finding *a = pair->a, *b = pair->b;
	bool share_anything =
		(a->function && b->function) || (a->file && b->file) || (a->check && b->check);
	bool either_is_placed =
		a->function || b->function || finding_has_place(a) || finding_has_place(b);

	return !share_anything && either_is_placed ? "has a place in only one report" : NULL;
}

/* For a group, a parser's own wording replaces the check, and so does a project's name for it. */
static char *check_text(const struct finding *finding, enum sameness level)
{
	bool is_named = str_equal(finding->kind, KIND_PATTERN) && finding->type;

	return level == SAME_GROUP && (finding->cause || is_named)
		       ? NULL
		       : xstrdup_or_null(finding->check);
}

static char *cause_text(const struct finding *finding, enum sameness level)
{
	return level == SAME_SIGNATURE && finding->check ? NULL : xstrdup_or_null(finding->cause);
}

static bool checks_have_decided(const struct pair *pair)
{
	return pair->a->check && pair->b->check;
}

static char *values_text(const struct finding *finding, enum sameness level)
{
	(void)level;
	return xstrdup_or_null(finding->values);
}

/* The line of source that a traceback quotes. */
static char *source_text(const struct finding *finding, enum sameness level)
{
	(void)level;
	return finding->match & MATCH_RECURSION
		       ? NULL
		       : xstrdup_or_null(json_get_string(finding->details, "source"));
}

static bool is_on_one_line(const struct pair *pair)
{
	return pair->a->line == pair->b->line;
}

static char *column_text(const struct finding *finding, enum sameness level)
{
	int64_t column = json_get_integer(finding->details, "column");

	(void)level;
	return column ? xasprintf("%" PRId64, column) : NULL;
}

/* Compilers put the column of one operation in different places. */
static bool column_says_nothing(const struct pair *pair)
{
	return !pair->same_code || !is_on_one_line(pair);
}

static const struct trait traits[] = {
	{ "is of another kind", .text = kind_text },
	{ "is in another test", .text = test_text },
	{ "is of another type", .text = type_text },
	{ .text = stacks_text, .compare = compare_stacks },
	{ "is in another function", .text = function_text, .without_stacks = true },
	{ "is in another file", .text = file_text, .without_stacks = true, .agrees = is_one_file },
	{ "is on another line", .text = line_text, .without_stacks = true,
	  .agrees = may_have_moved },
	{ .from = SAME_PAIR, .without_stacks = true, .compare = compare_presence_of_place },
	{ "has another message", .text = check_text, .has_noise = true },
	{ "has another message", .text = cause_text, .agrees = checks_have_decided },
	{ "has other values", .text = values_text, .from = SAME_SIGNATURE, .has_noise = true },
	{ "is on another line", .text = source_text, .from = SAME_PAIR, .agrees = is_on_one_line },
	{ "is at another place on the line", .text = column_text, .from = SAME_PAIR,
	  .agrees = column_says_nothing },
};

static void add_masked(struct buf *out, const char *text, const struct noise *noise,
		       enum sameness level)
{
	if (level == SAME_GROUP)
		noise_mask_loosely(noise, text, out);
	else
		noise_mask(noise, text, strlen(text), out);
}

char *key_digest(const struct buf *key)
{
	struct digest digest = digest_of_bytes(buf_str(key), key->length);

	return xasprintf("%d-%.16s", RULES_VERSION, digest.hex);
}

char *finding_key(struct finding_in_run in, enum sameness level)
{
	bool has_stacks = has_frames(in.finding);
	cleanup_buf struct buf key = { 0 };

	array_foreach(trait, traits) {
		if (trait->from > level || (trait->without_stacks && has_stacks))
			continue;
		cleanup_free char *text = trait->text(in.finding, level);

		if (text && trait->has_noise)
			add_masked(&key, text, in.noise, level);
		else if (text)
			buf_add_str(&key, text);
		buf_add_char(&key, '\n');
	}
	return key_digest(&key);
}

char *finding_check_site(struct finding_in_run in)
{
	const struct finding *finding = in.finding;
	cleanup_buf struct buf key = { 0 };

	if (!(is_test(finding) || is_placed_by_test(finding)) || !finding->file || !finding->line ||
	    !finding->check)
		return NULL;
	add_masked(&key, finding->file, in.noise, SAME_SIGNATURE);
	buf_printf(&key, ":%ld\n", finding->line);
	add_masked(&key, finding->cause ?: finding->check, in.noise, SAME_GROUP);
	return key_digest(&key);
}

static bool texts_agree(const struct trait *trait, struct finding_in_run a, struct finding_in_run b)
{
	cleanup_free char *text_a = trait->text(a.finding, SAME_PAIR);
	cleanup_free char *text_b = trait->text(b.finding, SAME_PAIR);
	cleanup_buf struct buf masked_a = { 0 };
	cleanup_buf struct buf masked_b = { 0 };

	if (!text_a || !text_b || str_equal(text_a, text_b))
		return true;
	if (!trait->has_noise)
		return false;
	add_masked(&masked_a, text_a, a.noise, SAME_PAIR);
	add_masked(&masked_b, text_b, b.noise, SAME_PAIR);
	return str_equal(buf_str(&masked_a), buf_str(&masked_b));
}

const char *finding_mismatch(struct finding_in_run a, struct finding_in_run b, bool same_code)
{
	struct pair pair = { .a = a.finding, .b = b.finding, .same_code = same_code };

	array_foreach(trait, traits) {
		const char *why = NULL;

		if (trait->without_stacks && pair.compared_stacks)
			continue;
		if (trait->compare)
			why = trait->compare(&pair);
		else if (!texts_agree(trait, a, b) && !(trait->agrees && trait->agrees(&pair)))
			why = trait->mismatch;
		if (why)
			return why;
	}
	return NULL;
}
