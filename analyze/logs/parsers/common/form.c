#include "analyze/logs/parsers/common/form.h"

#include <assert.h>
#include <ctype.h>

/* Enough to try every position of the longest line several times over. */
#define STEP_LIMIT 100000
#define NOWHERE SIZE_MAX
#define FIELD(name) offsetof(struct fields, name)

struct placeholder {
	const char *name;
	size_t field;
	const char *run; /* it takes every one of these characters in a row; or NULL */
	bool one_word;
	bool optional;
};

static const struct placeholder placeholders[] = {
	{ "*}", NOWHERE, .optional = true },
	{ "_}", NOWHERE, .run = " \t", .optional = true },
	{ "text}", FIELD(text), .optional = true },
	{ "file}", FIELD(file), .one_word = true },
	{ "line}", FIELD(line), .run = "0123456789" },
	{ "number}", FIELD(number), .run = "0123456789" },
	{ "column}", FIELD(column), .run = "0123456789" },
	{ "hex}", FIELD(hex), .run = "0123456789abcdefABCDEF" },
	{ "scope}", FIELD(function), .one_word = true },
	{ "type}", FIELD(type), .one_word = true },
	{ "word}", NOWHERE, .one_word = true },
	{ "path}", .field = FIELD(file) },
	{ "function}", .field = FIELD(function) },
	{ "words}", .field = FIELD(type) },
	{ "time}", .field = FIELD(time) },
	{ "id}", .field = FIELD(id) },
};

struct attempt {
	struct fields fields;
	long steps_left;
};

static bool match_rest(struct attempt *attempt, const char *text, const char *form);

static const struct placeholder *placeholder_at(const char *name)
{
	array_foreach(placeholder, placeholders)
		if (placeholder->name[0] == name[0] && str_starts(name, placeholder->name))
			return placeholder;
	assert(!"a form names an unknown placeholder");
	return placeholders;
}

/* Where the placeholder ends so that the rest of the form matches, or NULL. */
static const char *find_end(struct attempt *attempt, const struct placeholder *placeholder,
			    const char *text, const char *rest)
{
	if (placeholder->run) {
		const char *end = text + strspn(text, placeholder->run);

		attempt->steps_left -= end - text;
		if (end == text && !placeholder->optional)
			return NULL;
		return match_rest(attempt, end, rest) ? end : NULL;
	}
	if (!*rest && !placeholder->one_word)
		return *text || placeholder->optional ? strchr(text, '\0') : NULL;
	for (const char *end = text; attempt->steps_left-- > 0; end++) {
		if ((end > text || placeholder->optional) && (*end == *rest || *rest == '{') &&
		    match_rest(attempt, end, rest))
			return end;
		if (!*end || (placeholder->one_word && (*end == ' ' || *end == '\t')))
			break;
	}
	return NULL;
}

static bool match_rest(struct attempt *attempt, const char *text, const char *form)
{
	for (; *form != '{' || *++form == '{'; form++, text++) {
		if (*text != *form)
			return false;
		if (!*text)
			return true;
	}

	const struct placeholder *placeholder = placeholder_at(form);
	const char *end = find_end(attempt, placeholder, text, form + strlen(placeholder->name));

	if (end && placeholder->field != NOWHERE) {
		struct span span = { text, (size_t)(end - text) };

		memcpy((char *)&attempt->fields + placeholder->field, &span, sizeof(span));
	}
	return end;
}

bool form_match(const char *text, const char *form, struct fields *ret)
{
	if (*form != '{' && *form != *text)
		return false;

	struct attempt attempt = { .steps_left = STEP_LIMIT };

	if (!match_rest(&attempt, text, form))
		return false;
	if (ret)
		*ret = attempt.fields;
	return true;
}

bool form_match_any(const char *text, const char *const *forms, struct fields *ret)
{
	for (; *forms; forms++)
		if (form_match(text, *forms, ret))
			return true;
	return false;
}

struct span span_of(const char *text)
{
	return (struct span){ text, text ? strlen(text) : 0 };
}

bool span_is(struct span span, const char *text)
{
	return span.start && span.length == strlen(text) && !memcmp(span.start, text, span.length);
}

char *span_copy(struct span span)
{
	while (span.length && isblank((unsigned char)span.start[span.length - 1]))
		span.length--;
	while (span.length && isblank((unsigned char)*span.start))
		span = (struct span){ span.start + 1, span.length - 1 };
	return span.length ? xstrndup(span.start, span.length) : NULL;
}

long span_number(struct span span)
{
	return span.length ? strtol(span.start, NULL, 10) : 0;
}

uint64_t span_hex(struct span span)
{
	return span.length ? strtoull(span.start, NULL, 16) : 0;
}
