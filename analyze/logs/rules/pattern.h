/* Users' regular expressions, in PCRE2's syntax. The library is loaded with the first of them. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

struct pattern;

/* An error quotes the expression and says what is wrong with it. */
int pattern_compile(const char *expression, struct pattern **ret, struct error *err);
void pattern_free(struct pattern *pattern);
const char *pattern_expression(const struct pattern *pattern);

/*
 * Looks for a match at or after `from`. The text is one line, of any bytes. A search that would
 * backtrack for long finds nothing, and pattern_gave_up is true from then on.
 */
bool pattern_find(struct pattern *pattern, const char *text, size_t length, size_t from,
		  size_t *ret_start, size_t *ret_end);
bool pattern_matches(struct pattern *pattern, const char *text, size_t length);
bool pattern_gave_up(const struct pattern *pattern);

struct patterns {
	VEC_OF(struct pattern *);
};

#define cleanup_patterns cleanup(patterns_release)

/* Appends. It costs nothing if there are no expressions. */
int patterns_compile(struct patterns *patterns, const struct strv *expressions, struct error *err);
bool patterns_match(const struct patterns *patterns, const char *text, size_t length);
void patterns_release(struct patterns *patterns);
