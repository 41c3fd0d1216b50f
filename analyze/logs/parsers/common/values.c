#include "analyze/logs/parsers/common/values.h"

#include "analyze/logs/reader/shape.h"
#include "base/text.h"

#define VALUES_LIMIT (4 * KIB)
#define ELISION "..."

/* Past an object's raw bytes, which hold pointers and padding, or a mock's address; or NULL. */
static const char *skip_opaque(const char *at)
{
	const char *bytes = shape_skip(at, "-byte object <");

	return bytes ? strchrnul(bytes, '>') : shape_skip(at, " id='999999999#'>");
}

/* Past the brace that closes the one at `at`, or the end of the text. */
static const char *skip_braces(const char *at)
{
	int depth = 0;

	do
		depth += (*at == '{') - (*at == '}');
	while (*++at && depth > 0);
	return at;
}

/* Python and Rust order a set by a random hash, which also decides what an elision hides. */
static void add_set(struct buf *out, const char *start, const char *end)
{
	cleanup_free char *text = xstrndup(start, (size_t)(end - start));
	cleanup_strv struct strv items = { 0 };

	if (!strstr(text, ELISION))
		strv_split(&items, text, "{}, ");
	strv_sort(&items);

	cleanup_free char *sorted = strv_join(&items, " ");

	buf_printf(out, "{%s}", sorted);
}

/* What is left of an address or a temporary name that was shortened no longer looks like one. */
static const char *drop_shortened_word(struct buf *out, const char *rest)
{
	size_t length = out->length;

	while (length && !strchr(" \n", out->data[length - 1]))
		length--;
	buf_set_length(out, length);
	buf_add_str(out, ELISION);
	return strchrnul(rest, ' ');
}

void values_add(struct finding *finding, const char *text)
{
	cleanup_buf struct buf out = { 0 };

	if (finding->values && strlen(finding->values) > VALUES_LIMIT)
		return;
	if (finding->values)
		buf_printf(&out, "%s\n", finding->values);
	for (const char *at = text, *end; *at; at = end) {
		if ((end = skip_opaque(at)))
			continue;
		if ((end = str_after(at, ELISION) ?: shape_skip(at, "[# ch\\ars]"))) {
			end = drop_shortened_word(&out, end);
		} else if (*at == '{' && at[1] != ' ') { /* "{ 1, 2 }" is a list or a struct */
			end = skip_braces(at);
			add_set(&out, at, end);
		} else {
			buf_add_char(&out, *at);
			end = at + 1;
		}
	}
	str_replace(&finding->values, buf_take(&out));
}
