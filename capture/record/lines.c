#include "capture/record/lines.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/text.h"

static char *checksum(const struct strv *lines)
{
	cleanup_buf struct buf all = { 0 };

	strv_foreach(line, lines)
		buf_add(&all, line, strlen(line) + 1);
	return xasprintf("%016" PRIx64, hash_bytes(all.data, all.length));
}

static size_t count_final_blanks(const struct strv *lines)
{
	size_t count = 0;

	while (count < lines->count && !*lines->items[lines->count - 1 - count])
		count++;
	return count;
}

void lines_encode(const struct strv *lines, struct buf *out, struct lines_note *note)
{
	bool escaped = false;

	strv_foreach(line, lines)
		escaped |= strchr(line, '\n') != NULL;
	strv_foreach(line, lines) {
		for (const char *at = line; escaped && *at; at++) {
			if (*at == '\n' || *at == '\\')
				buf_add_char(out, '\\');
			buf_add(out, *at == '\n' ? "n" : at, 1);
		}
		buf_add_str(out, escaped ? "" : line);
		buf_add_char(out, '\n');
	}
	free(note->checksum);
	*note = (struct lines_note){ .is_present = true,
				     .is_escaped = escaped,
				     .final_blanks = (int64_t)count_final_blanks(lines),
				     .checksum = checksum(lines) };
}

bool lines_match(const struct strv *lines, const struct lines_note *note)
{
	cleanup_free char *now = checksum(lines);

	return str_equal(now, note->checksum);
}

static void unescape(char *line)
{
	char *out = line;

	for (const char *at = line; *at; at++) {
		if (at[0] == '\\' && (at[1] == 'n' || at[1] == '\\'))
			*out++ = *++at == 'n' ? '\n' : '\\';
		else
			*out++ = *at;
	}
	*out = '\0';
}

static void split(const char *text, bool escaped, bool crlf, struct strv *lines)
{
	while (*text) {
		size_t length = strcspn(text, "\n");
		char *line =
			xstrndup(text, length - (crlf && length > 0 && text[length - 1] == '\r'));

		if (escaped)
			unescape(line);
		strv_push_owned(lines, line);
		text += length + (text[length] == '\n');
	}
}

/* The first line decides: what was appended to such a file may end either way. */
static bool is_crlf(const char *text)
{
	size_t length = strcspn(text, "\n");

	return length > 0 && text[length - 1] == '\r';
}

static void split_saved(const char *text, const struct lines_note *note, bool crlf,
			struct strv *lines)
{
	strv_release(lines);
	split(text, note->is_escaped, crlf, lines);
	while (note->is_present && count_final_blanks(lines) > (size_t)note->final_blanks)
		strv_remove(lines, lines->count - 1);
}

int lines_decode(const struct buf *text, const struct lines_note *note, struct strv *lines,
		 struct error *err)
{
	const char *start = buf_str(text);
	bool escaped = note->is_escaped;

	if (strlen(start) != text->length)
		return error_say(err, EBADMSG, "it holds NUL bytes; save it as UTF-8 text");
	split(start, escaped, false, lines);
	if (lines_match(lines, note))
		return 0;

	start += utf8_bom_length(start, text->length);
	split_saved(start, note, true, lines);
	if (!is_crlf(start) && !lines_match(lines, note))
		split_saved(start, note, false, lines);
	return 0;
}
