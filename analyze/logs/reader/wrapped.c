#include "analyze/logs/reader/wrapped.h"

#include "analyze/logs/reader/shape.h"
#include "base/text.h"

#define ESC '\033'

static const struct wrapper {
	const char *start;
	const char *text_key;
	const char *source_key;
} wrappers[] = {
	{ "- {\"dt\": ", "\"lvl\": \"target\", \"msg\": \"", NULL },
	{ "{\"Time\":", ",\"Output\":\"", ",\"Package\":\"" },
	{ "{\"Action\":", ",\"Output\":\"", ",\"Package\":\"" },
	{ "{\"ImportPath\":", ",\"Output\":\"", NULL },
};

/*
 * Reads one character of a string in JSON or YAML, and returns what follows it. An escape for a
 * character beyond ASCII stays as it is written.
 */
static const char *decode(const char *at, char *ret)
{
	static const char names[] = "\"\\/te0abfnrv";
	static const char values[] = "\"\\/\t\033\0\0\0\0\0\0\0";
	const char *end = shape_skip(at, "\\\\u00ff") ?: shape_skip(at, "\\\\xff");
	const char *name = *at == '\\' && at[1] ? strchr(names, at[1]) : NULL;

	if (end && end[-2] < '8') {
		*ret = (char)strtol((char[]){ end[-2], end[-1], '\0' }, NULL, 16);
		return end;
	}
	*ret = *(name ? values + (name - names) : at);
	return at + (name ? 2 : 1);
}

/* Drops colours, other control characters and trailing blanks, as the reader does elsewhere. */
static size_t unquote(char *text)
{
	bool in_escape = false;
	char *out = text, c;

	for (const char *at = text; *at && *at != '"';) {
		at = decode(at, &c);
		if (in_escape || c == ESC)
			in_escape = !is_letter(c);
		else if ((unsigned char)c >= ' ' || c == '\t')
			*out++ = c;
	}
	while (out > text && (out[-1] == ' ' || out[-1] == '\t'))
		out--;
	*out = '\0';
	return (size_t)(out - text);
}

bool wrapped_line_open(char *line, struct wrapped_line *ret)
{
	array_foreach(wrapper, wrappers) {
		char *key =
			str_starts(line, wrapper->start) ? strstr(line, wrapper->text_key) : NULL;

		if (!key)
			continue;

		const char *source = wrapper->source_key ? strstr(line, wrapper->source_key) : NULL;

		*ret = (struct wrapped_line){ .text = key + strlen(wrapper->text_key) };
		if (source && source < key) {
			ret->source = source + strlen(wrapper->source_key);
			ret->source_length = strcspn(ret->source, "\"");
		}
		ret->length = unquote(ret->text);
		return true;
	}
	return false;
}
