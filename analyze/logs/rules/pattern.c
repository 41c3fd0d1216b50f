#include "analyze/logs/rules/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/dynlib.h"

#define PCRE_FUNCTIONS(F)                                                                          \
	F(pcre2_compile_8)                                                                         \
	F(pcre2_jit_compile_8)                                                                     \
	F(pcre2_code_free_8)                                                                       \
	F(pcre2_match_8)                                                                           \
	F(pcre2_match_data_create_from_pattern_8)                                                  \
	F(pcre2_pattern_info_8)                                                                    \
	F(pcre2_match_data_free_8)                                                                 \
	F(pcre2_get_ovector_pointer_8)                                                             \
	F(pcre2_match_context_create_8)                                                            \
	F(pcre2_match_context_free_8)                                                              \
	F(pcre2_set_match_limit_8)                                                                 \
	F(pcre2_get_error_message_8)
DYNLIB_DECLARE(pcre, PCRE_FUNCTIONS);
DYNLIB_DEFINE(pcre, PCRE_FUNCTIONS, "libpcre2-8.so.0", "libpcre2-8-0")

/* Steps for one line; and the number of lines that may use them up before a pattern is dropped. */
#define MATCH_LIMIT 1000000
#define GIVE_UP_LIMIT 100
/* Machine code takes as long to make as this many lines take to interpret. */
#define JIT_AFTER_USES 100

struct pattern {
	char *expression;
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *context;
	uint64_t uses;
	unsigned times_given_up;
};

int pattern_compile(const char *expression, struct pattern **ret, struct error *err)
{
	struct pattern *pattern;
	pcre2_code *code;
	PCRE2_SIZE offset;
	int r;

	if (!*expression)
		return error_say(err, EINVAL, "an empty pattern would match every line");
	if ((r = pcre_load(err)) < 0)
		return r;
	code = pcre.pcre2_compile_8((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, PCRE2_DUPNAMES,
				    &r, &offset, NULL);
	if (!code) {
		PCRE2_UCHAR why[200];

		pcre.pcre2_get_error_message_8(r, why, sizeof(why));
		return error_say(err, EINVAL,
				 "'%.200s' is not a regular expression: %s at offset %zu",
				 expression, (const char *)why, (size_t)offset);
	}
	pattern = xcalloc(1, sizeof(*pattern));
	pattern->expression = xstrdup(expression);
	pattern->code = code;
	pattern->match = pcre.pcre2_match_data_create_from_pattern_8(code, NULL);
	pattern->context = pcre.pcre2_match_context_create_8(NULL);
	if (!pattern->match || !pattern->context)
		alloc_fail();
	pcre.pcre2_set_match_limit_8(pattern->context, MATCH_LIMIT);
	*ret = pattern;
	return 0;
}

void pattern_free(struct pattern *pattern)
{
	if (!pattern)
		return;
	pcre.pcre2_match_context_free_8(pattern->context);
	pcre.pcre2_match_data_free_8(pattern->match);
	pcre.pcre2_code_free_8(pattern->code);
	free(pattern->expression);
	free(pattern);
}

const char *pattern_expression(const struct pattern *pattern)
{
	return pattern->expression;
}

bool pattern_find(struct pattern *pattern, const char *text, size_t length, size_t from,
		  size_t *ret_start, size_t *ret_end)
{
	const PCRE2_SIZE *span;
	int r;

	if (pattern->times_given_up >= GIVE_UP_LIMIT)
		return false;
	/* Where this fails, matching is merely slower. */
	if (++pattern->uses == JIT_AFTER_USES)
		pcre.pcre2_jit_compile_8(pattern->code, PCRE2_JIT_COMPLETE);
	r = pcre.pcre2_match_8(pattern->code, (PCRE2_SPTR)text, length, from, 0, pattern->match,
			       pattern->context);
	/* Machine code has a small stack, which a repeated group can fill on a long line. */
	if (r == PCRE2_ERROR_JIT_STACKLIMIT)
		r = pcre.pcre2_match_8(pattern->code, (PCRE2_SPTR)text, length, from, PCRE2_NO_JIT,
				       pattern->match, pattern->context);
	if (r < 0) {
		pattern->times_given_up += r != PCRE2_ERROR_NOMATCH;
		return false;
	}
	span = pcre.pcre2_get_ovector_pointer_8(pattern->match);
	*ret_start = span[0];
	*ret_end = span[1];
	return true;
}

bool pattern_matches(struct pattern *pattern, const char *text, size_t length)
{
	size_t start, end;

	return pattern_find(pattern, text, length, 0, &start, &end);
}

bool pattern_capture(struct pattern *pattern, const char *text, size_t length,
		     struct captures *captures)
{
	uint32_t count, entry_size;
	PCRE2_SPTR entry;

	if (!pattern_matches(pattern, text, length))
		return false;
	pcre.pcre2_pattern_info_8(pattern->code, PCRE2_INFO_NAMECOUNT, &count);
	pcre.pcre2_pattern_info_8(pattern->code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
	pcre.pcre2_pattern_info_8(pattern->code, PCRE2_INFO_NAMETABLE, &entry);
	/* An entry is a group's number in two bytes, and then its name. */
	for (; count; count--, entry += entry_size) {
		const PCRE2_SIZE *span = pcre.pcre2_get_ovector_pointer_8(pattern->match) +
					 2 * (size_t)(entry[0] << 8 | entry[1]);

		if (span[0] != PCRE2_UNSET && span[0] <= span[1])
			vec_push(captures, (struct capture){ (const char *)entry + 2,
							     text + span[0], span[1] - span[0] });
	}
	return true;
}

bool pattern_gave_up(const struct pattern *pattern)
{
	return pattern->times_given_up > 0;
}

int patterns_compile(struct patterns *patterns, const struct strv *expressions, struct error *err)
{
	strv_foreach(expression, expressions) {
		struct pattern *pattern;
		int r = pattern_compile(expression, &pattern, err);

		if (r < 0)
			return r;
		vec_push(patterns, pattern);
	}
	return 0;
}

bool patterns_match(const struct patterns *patterns, const char *text, size_t length)
{
	vec_foreach(pattern, patterns)
		if (pattern_matches(*pattern, text, length))
			return true;
	return false;
}

void patterns_release(struct patterns *patterns)
{
	vec_foreach(pattern, patterns)
		pattern_free(*pattern);
	vec_release(patterns);
}
