#include "capture/secret/spelling.h"

#include <ctype.h>

#include "base/text.h"

/* Each level of quoting doubles the backslashes. */
#define MOST_BACKSLASHES 8
#define LONGEST_SPELLING 48
#define MOST_READINGS 8

/* An escape that stands for a number: a byte, or a code point. */
static const struct numeric_escape {
	bool after_backslash;
	const char *prefix;
	unsigned base;
	size_t most_digits;
	const char *suffix;
} numeric_escapes[] = {
	{ true, "x", 16, 2, "" },    { true, "u", 16, 4, "" },	{ true, "U", 16, 8, "" },
	{ true, "", 8, 3, "" },	     { false, "%", 16, 2, "" }, { false, "&#x", 16, 6, ";" },
	{ false, "&#", 10, 7, ";" },
};

static const struct named_escape {
	bool after_backslash;
	const char *spelling;
	char meaning;
} named_escapes[] = {
	{ true, "n", '\n' },	    { true, "r", '\r' },       { true, "t", '\t' },
	{ false, "\r\n", '\n' },    { false, "+", ' ' },       { false, "'''", '\'' },
	{ false, "'\"'\"'", '\'' }, { false, "''", '\'' },     { false, "\"\"", '"' },
	{ false, "&amp;", '&' },    { false, "&lt;", '<' },    { false, "&gt;", '>' },
	{ false, "&quot;", '"' },   { false, "&apos;", '\'' },
};

/* The places up to which the text so far may have been read. "\\" is one character or two. */
struct readings {
	const char *ends[MOST_READINGS];
	size_t count;
};

static void add_reading(struct readings *readings, const char *end)
{
	for (size_t i = 0; i < readings->count; i++)
		if (readings->ends[i] == end)
			return;
	if (end && readings->count < MOST_READINGS)
		readings->ends[readings->count++] = end;
}

static const char *skip(const char *at, const char *end, const char *word, size_t length)
{
	return at && (size_t)(end - at) >= length && memcmp(at, word, length) == 0 ? at + length
										   : NULL;
}

static const char *skip_backslashes(const char *at, const char *end)
{
	const char *start = at;

	while (at < end && *at == '\\' && at - start < MOST_BACKSLASHES)
		at++;
	return at > start ? at : NULL;
}

/* Backslashes may stand before any quote, as in a shell's '\'' or where a text is quoted twice. */
static const char *skip_spelling(const char *at, const char *end, const char *spelling)
{
	for (const char *c = spelling; at && *c; c++) {
		if (*c == '"' || *c == '\'')
			at = skip_backslashes(at, end) ?: at;
		at = skip(at, end, c, 1);
	}
	return at;
}

/* Returns the end of a numeric escape for `wanted`, or NULL. */
static const char *skip_number(const char *at, const char *end, uint32_t wanted)
{
	array_foreach(escape, numeric_escapes) {
		const char *digits = skip(escape->after_backslash ? skip_backslashes(at, end) : at,
					  end, escape->prefix, strlen(escape->prefix));
		uint32_t number = 0;
		size_t count = 0;

		for (; digits && digits + count < end && count < escape->most_digits; count++) {
			int c = tolower((unsigned char)digits[count]);
			unsigned digit = (unsigned)(isdigit(c) ? c - '0' : c - 'a' + 10);

			if (!isxdigit(c) || digit >= escape->base)
				break;
			number = number * escape->base + digit;
		}
		if (count > 0 && number == wanted)
			return skip(digits + count, end, escape->suffix, strlen(escape->suffix));
	}
	return NULL;
}

static uint32_t code_point(const char *character, size_t size)
{
	uint32_t point = (unsigned char)character[0] & (size == 1 ? 0xffU : 0x7fU >> size);

	for (size_t i = 1; i < size; i++)
		point = point << 6 | ((unsigned char)character[i] & 0x3fU);
	return point;
}

static void read_escaped(const char *character, size_t size, const char *at, const char *end,
			 struct readings *next)
{
	const char *unescaped = skip_backslashes(at, end);
	const char *bytewise = at;

	for (const char *each = at + 1; unescaped && each <= unescaped; each++)
		add_reading(next, skip(each, end, character, size));
	array_foreach(escape, named_escapes)
		if (escape->meaning == *character)
			add_reading(next, skip_spelling(escape->after_backslash ? unescaped : at,
							end, escape->spelling));
	add_reading(next, skip_number(at, end, code_point(character, size)));
	for (size_t i = 0; bytewise && i < size; i++)
		bytewise = skip_number(bytewise, end, (unsigned char)character[i]);
	add_reading(next, bytewise);
}

static const char *skip_colours(const char *at, const char *end)
{
	for (const char *start = at, *code; (code = skip(at, end, "\x1b[", 2)); at = code + 1) {
		while (code < end && (isdigit((unsigned char)*code) || *code == ';'))
			code++;
		if (code == end || code - start > LONGEST_SPELLING ||
		    (*code != 'm' && *code != 'K'))
			break;
	}
	return at;
}

/* Whether the bytes end so soon that a spelling of the character may have been cut. */
static bool may_be_cut(const char *character, const char *at, const char *end)
{
	if (at == end || end - at >= LONGEST_SPELLING)
		return at == end;
	/* No escape holds a line end, so a finished line is never held back. */
	if (memchr(at, '\n', (size_t)(end - at)))
		return false;
	return isalnum((unsigned char)*character)
		       ? *at == '\x1b'
		       : *at == *character || (*at && strchr(SPELLING_LEADS "\r", *at));
}

enum spelling_result spelling_match(const char *text, const char *bytes, size_t length,
				    bool is_last, size_t *ret_length)
{
	const char *end = bytes + length;
	const char *text_end = strchr(text, '\0');
	struct readings readings = { .ends = { bytes }, .count = 1 };

	*ret_length = (size_t)(text_end - text);
	if (skip(bytes, end, text, *ret_length))
		return SPELLING_MATCHES;
	for (const char *character = text; *character && readings.count > 0;) {
		size_t size =
			MAX_OF(1, utf8_char_length(character, (size_t)(text_end - character)));
		struct readings next = { 0 };

		for (size_t i = 0; i < readings.count; i++) {
			const char *at =
				character == text ? bytes : skip_colours(readings.ends[i], end);

			if (!is_last && may_be_cut(character, at, end))
				return SPELLING_UNFINISHED;
			add_reading(&next, skip(at, end, character, size));
			if (!isalnum((unsigned char)*character))
				read_escaped(character, size, at, end, &next);
		}
		readings = next;
		character += size;
	}
	*ret_length = 0;
	for (size_t i = 0; i < readings.count; i++)
		*ret_length = MAX_OF(*ret_length, (size_t)(readings.ends[i] - bytes));
	return readings.count > 0 ? SPELLING_MATCHES : SPELLING_DIFFERS;
}
