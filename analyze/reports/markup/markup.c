#include "analyze/reports/markup/markup.h"

#include <assert.h>
#include <stdio.h>

#include "base/text.h"

/* Gives what stands for an ASCII character, or NULL if it stands for itself. */
typedef const char *escape_function(char c);

static const char *escape_markup(char c)
{
	static const char *const entities[128] = {
		['&'] = "&amp;",  ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;",
		['\''] = "&#39;", ['\n'] = "\n",  ['\t'] = "\t",
	};

	return entities[(unsigned char)c];
}

static const char *escape_markdown(char c)
{
	static const char *const escapes[128] = {
		['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['\\'] = "\\\\", ['`'] = "\\`",
		['*'] = "\\*",	 ['_'] = "\\_",	 ['['] = "\\[",	 [']'] = "\\]",	  ['|'] = "\\|",
		['~'] = "\\~",	 ['#'] = "\\#",	 ['$'] = "\\$",	 ['\n'] = " ",	  ['\t'] = " ",
	};

	return escapes[(unsigned char)c];
}

static const char *escape_verbatim(char c)
{
	return c == '\n' ? "\n" : c == '\t' ? "\t" : NULL;
}

/* U+FFFE and U+FFFF are well-formed UTF-8, but no XML document may hold them. */
static bool is_forbidden(const unsigned char *character)
{
	return text_is_control(character) ||
	       (character[0] == 0xef && character[1] == 0xbf && character[2] >= 0xbe);
}

static void add_escaped(struct buf *out, escape_function *escape, const char *text, size_t length)
{
	for (size_t at = 0, size; at < length; at += size) {
		size = utf8_char_length(text + at, length - at);
		const char *replacement = size == 1 ? escape(text[at]) : NULL;

		if (replacement) {
			buf_add_str(out, replacement);
		} else if (size > 0 && !is_forbidden((const unsigned char *)text + at)) {
			buf_add(out, text + at, size);
		} else {
			buf_printf(out, "\\x%02x", (unsigned char)text[at]);
			size = 1;
		}
	}
}

static void add_string(struct buf *out, escape_function *escape, const char *text)
{
	if (text)
		add_escaped(out, escape, text, strlen(text));
}

#pragma GCC diagnostic push
/* Each conversion is a piece of a format that the compiler checked where it was written. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void add_formatted(struct buf *out, escape_function *escape, const char *format,
			  va_list arguments)
{
	for (const char *percent; (percent = strchr(format, '%'));) {
		size_t length = 2 + strspn(percent + 1, "+-.0123456789lz");
		char conversion[16];

		buf_add(out, format, (size_t)(percent - format));
		snprintf(conversion, sizeof(conversion), "%.*s", (int)length, percent);
		format = percent + length;

		if (str_equal(conversion, "%s")) {
			add_string(out, escape, va_arg(arguments, const char *));
		} else if (str_equal(conversion, "%%")) {
			buf_add_char(out, '%');
			// NOLINTNEXTLINE(bugprone-branch-clone): the types differ
		} else if (str_ends(conversion, "zu")) {
			buf_printf(out, conversion, va_arg(arguments, size_t));
		} else if (str_ends(conversion, "ld")) {
			buf_printf(out, conversion, va_arg(arguments, long));
		} else if (str_ends(conversion, "d")) {
			buf_printf(out, conversion, va_arg(arguments, int));
		} else {
			assert(str_ends(conversion, "f"));
			buf_printf(out, conversion, va_arg(arguments, double));
		}
	}
	buf_add_str(out, format);
}
#pragma GCC diagnostic pop

void markup_add_text(struct buf *out, const char *text)
{
	add_string(out, escape_markup, text);
}

void markup_add_bytes(struct buf *out, const char *bytes, size_t length)
{
	add_escaped(out, escape_markup, bytes, length);
}

void markup_printf(struct buf *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_formatted(out, escape_markup, format, arguments);
	va_end(arguments);
}

void markdown_add_text(struct buf *out, const char *text)
{
	add_string(out, escape_markdown, text);
}

void markdown_printf(struct buf *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_formatted(out, escape_markdown, format, arguments);
	va_end(arguments);
}

void markdown_add_block(struct buf *out, const char *text)
{
	cleanup_buf struct buf fence = { 0 };

	buf_add_str(&fence, "```");
	for (const char *run = text; (run = strchr(run, '`')); run += strspn(run, "`"))
		while (fence.length <= strspn(run, "`"))
			buf_add_char(&fence, '`');
	buf_printf(out, "%s\n", fence.data);
	add_string(out, escape_verbatim, text);
	buf_printf(out, "%s%s\n", str_ends(text, "\n") ? "" : "\n", fence.data);
}

static const char *escape_line_breaks(char c)
{
	return c == '\n' || c == '\t' ? " " : NULL;
}

void markdown_add_code(struct buf *out, const char *text)
{
	cleanup_buf struct buf ticks = { 0 };

	if (!text || !*text)
		return;
	buf_add_char(&ticks, '`');
	for (const char *run = text; (run = strchr(run, '`')); run += strspn(run, "`"))
		while (ticks.length <= strspn(run, "`"))
			buf_add_char(&ticks, '`');

	const char *padding = ticks.length > 1 ? " " : "";

	buf_printf(out, "%s%s", ticks.data, padding);
	add_string(out, escape_line_breaks, text);
	buf_printf(out, "%s%s", padding, ticks.data);
}
