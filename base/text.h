/* Strings: tests, UTF-8, quoting, and numbers with units. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

/* NULL equals only NULL. */
static inline bool str_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline bool str_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* What follows `prefix` in `text`, or NULL if `text` does not start with it. */
static inline const char *str_after(const char *text, const char *prefix)
{
	return str_starts(text, prefix) ? text + strlen(prefix) : NULL;
}

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

bool str_ends(const char *text, const char *suffix);
/* Whether `text` is one of a NULL-terminated list. */
bool str_in(const char *text, const char *const *list);
/* Whether `text` contains one of a NULL-terminated list. */
bool str_contains_any(const char *text, const char *const *parts);
/* Whether `name` stands in the bytes with no letter, digit or underscore beside it. */
bool text_holds_identifier(const char *text, size_t length, const char *name);
/* Whether a file's whole name stands in `text`: "./run.sh --config" names no "run" or "config". */
bool text_names_file(const char *text, const char *name);
ALLOCATES char *str_trimmed(const char *text);
ALLOCATES char *str_substitute(const char *text, const char *from, const char *to);

/* The length of the well-formed UTF-8 character at `text`, or 0. */
size_t utf8_char_length(const char *text, size_t length);
bool utf8_is_valid(const char *text, size_t length);
/* The length of a byte-order mark at `text`: 3 or 0. */
size_t utf8_bom_length(const char *text, size_t length);

/* Whether a well-formed character is C0, DEL or C1: a terminal acts on all three. */
bool text_is_control(const unsigned char *character);
/* Safe for a terminal: control characters and stray bytes become \n, \t or \xNN. */
void text_add_printable(struct buf *out, const char *text, size_t length);
ALLOCATES char *text_printable(const char *text);
/* Printable, and cut to at most `width` characters with a final "…". */
ALLOCATES char *text_clipped(const char *text, size_t width);
/* The number of characters in valid UTF-8. */
size_t text_width(const char *text);

/* Quoted so that bash reads back the same bytes, and safe for a terminal. */
ALLOCATES char *shell_quote(const char *word);
ALLOCATES char *shell_join(const struct strv *words);
/* Splits a command at blanks, honouring quotes and backslashes. It expands nothing. */
int shell_split(const char *command, struct strv *words, struct error *err);

/* Each parses the whole of `text`. Sizes take K, M, G or T; durations take ms, s, m, h or d. */
bool parse_long(const char *text, long *ret);
bool parse_size(const char *text, uint64_t *ret);
bool parse_seconds(const char *text, double *ret);

ALLOCATES char *format_size(uint64_t bytes);
ALLOCATES char *format_seconds(double seconds);
/* "file:line", or without a line "file"; NULL without a file. */
char *format_place(const char *file, long line);
ALLOCATES char *format_hex(const void *bytes, size_t length);
/* The reverse of format_hex. */
bool parse_hex(const char *text, struct buf *out);
