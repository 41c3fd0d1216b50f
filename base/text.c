#include "base/text.h"

#include <ctype.h>

bool str_ends(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	size_t suffix_length = strlen(suffix);

	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool str_in(const char *text, const char *const *list)
{
	for (; *list; list++)
		if (strcmp(text, *list) == 0)
			return true;
	return false;
}

bool str_contains_any(const char *text, const char *const *parts)
{
	for (; *parts; parts++)
		if (strstr(text, *parts))
			return true;
	return false;
}

static bool is_identifier_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

bool text_holds_identifier(const char *text, size_t length, const char *name)
{
	size_t size = strlen(name);
	const char *end = text + length;

	for (const char *at = text; (at = memmem(at, (size_t)(end - at), name, size)); at++)
		if ((at == text || !is_identifier_character(at[-1])) &&
		    (at + size == end || !is_identifier_character(at[size])))
			return true;
	return false;
}

static bool continues_name(char c)
{
	return isalnum((unsigned char)c) || c == '.' || c == '_' || c == '-';
}

bool text_names_file(const char *text, const char *name)
{
	for (const char *at = text; *name && (at = strstr(at, name)); at++) {
		const char *end = at + strlen(name);

		/* A full stop may end the sentence. */
		if ((at == text || !continues_name(at[-1])) && !continues_name(end[*end == '.']))
			return true;
	}
	return false;
}

char *str_trimmed(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	size_t length = strlen(text);

	while (length > 0 && isspace((unsigned char)text[length - 1]))
		length--;
	return xstrndup(text, length);
}

char *str_substitute(const char *text, const char *from, const char *to)
{
	struct buf out = { 0 };

	for (const char *hit; *from && (hit = strstr(text, from)); text = hit + strlen(from)) {
		buf_add(&out, text, (size_t)(hit - text));
		buf_add_str(&out, to);
	}
	buf_add_str(&out, text);
	return buf_take(&out);
}

size_t utf8_char_length(const char *text, size_t length)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	if (length == 0 || bytes[0] < 0x80)
		return length > 0;
	size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t code = bytes[0] & (0x7fU >> size);

	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
		return 0;
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	bool surrogate = code >= 0xd800 && code <= 0xdfff;

	return code < smallest[size] || code > 0x10ffff || surrogate ? 0 : size;
}

bool utf8_is_valid(const char *text, size_t length)
{
	for (size_t at = 0, size; at < length; at += size) {
		size = utf8_char_length(text + at, length - at);
		if (size == 0)
			return false;
	}
	return true;
}

size_t utf8_bom_length(const char *text, size_t length)
{
	return length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

bool text_is_control(const unsigned char *character)
{
	return character[0] < 0x20 || character[0] == 0x7f ||
	       (character[0] == 0xc2 && character[1] < 0xa0);
}

void text_add_printable(struct buf *out, const char *text, size_t length)
{
	for (size_t at = 0, size; at < length; at += size) {
		size = utf8_char_length(text + at, length - at);
		if (size > 0 && !text_is_control((const unsigned char *)text + at)) {
			buf_add(out, text + at, size);
			continue;
		}
		size = 1;
		if (text[at] == '\n' || text[at] == '\t')
			buf_add_str(out, text[at] == '\n' ? "\\n" : "\\t");
		else
			buf_printf(out, "\\x%02x", (unsigned char)text[at]);
	}
}

char *text_printable(const char *text)
{
	struct buf out = { 0 };

	text_add_printable(&out, text, strlen(text));
	return buf_take(&out);
}

size_t text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

char *text_clipped(const char *text, size_t width)
{
	cleanup_free char *printable = text_printable(text);
	size_t length = strlen(printable);
	size_t end = 0;

	if (text_width(printable) <= width)
		return take_ptr(printable);
	for (size_t shown = 1; shown < width; shown++)
		end += utf8_char_length(printable + end, length - end);
	return xasprintf("%.*s…", (int)end, printable);
}

char *format_hex(const void *bytes, size_t length)
{
	static const char digits[] = "0123456789abcdef";
	const unsigned char *in = bytes;
	char *text = xmalloc(2 * length + 1);

	for (size_t i = 0; i < length; i++) {
		text[2 * i] = digits[in[i] >> 4];
		text[2 * i + 1] = digits[in[i] & 15];
	}
	text[2 * length] = '\0';
	return text;
}

bool parse_hex(const char *text, struct buf *out)
{
	for (; *text; text += 2) {
		if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
			return false;
		const char pair[] = { text[0], text[1], '\0' };

		buf_add_char(out, (char)strtol(pair, NULL, 16));
	}
	return true;
}

char *format_place(const char *file, long line)
{
	if (!file)
		return NULL;
	return line ? xasprintf("%s:%ld", file, line) : xstrdup(file);
}
