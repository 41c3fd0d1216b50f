/*
 * Matching a line against the form that a tool prints it in:
 *
 *	form_match(text, "{file}:{line}: runtime error: {text}", &fields)
 *
 * A form covers the whole text. All of it is literal but "{{", which is one brace, and these:
 *
 *	without blanks	{file} {scope} {type} {word}
 *	any text	{path} {function} {words} {time} {id}
 *	any text or none	{text} {*}
 *	digits		{line} {column} {number}, and {hex}
 *	blanks or none	{_}
 *
 * Digits and blanks take all they can, the others as little as they can. {path} fills `file`,
 * {scope} fills `function` and {words} fills `type`; {word}, {*} and {_} fill nothing.
 */
#pragma once

#include "base/text.h"

#define LIST_OF(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A piece of a line. It is not NUL-terminated, and `start` is NULL if the form lacks it. */
struct span {
	const char *start;
	size_t length;
};

struct fields {
	struct span file, line, column, function, type, text, time, id, number, hex;
};

/* `ret` may be NULL. A line that would take unreasonably long to match does not match. */
bool form_match(const char *text, const char *form, struct fields *ret);
/* Tries a NULL-terminated list of forms in order. */
bool form_match_any(const char *text, const char *const *forms, struct fields *ret);

struct span span_of(const char *text);
bool span_is(struct span span, const char *text);
/* Without blanks at either end; NULL if nothing is left. */
char *span_copy(struct span span);
/* Both give 0 for an empty span. */
long span_number(struct span span);
uint64_t span_hex(struct span span);

static inline const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}
