/* Regular expressions, in PCRE2's syntax. The library is loaded with the first of them. */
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

/* What a named group matched. The name lasts as long as the pattern. */
struct capture {
	const char *name;
	const char *start;
	size_t length;
};

struct captures {
	VEC_OF(struct capture);
};

/* Appends the named groups that took part in the first match. Several may have one name. */
bool pattern_capture(struct pattern *pattern, const char *text, size_t length,
		     struct captures *captures);
bool pattern_gave_up(const struct pattern *pattern);

struct patterns {
	VEC_OF(struct pattern *);
};

#define cleanup_patterns cleanup(patterns_release)

/* Appends. It costs nothing if there are no expressions. */
int patterns_compile(struct patterns *patterns, const struct strv *expressions, struct error *err);
bool patterns_match(const struct patterns *patterns, const char *text, size_t length);
void patterns_release(struct patterns *patterns);
