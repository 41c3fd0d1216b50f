#include "replay/experiments/minimize/pieces.h"

#include "base/text.h"

enum piece pieces_finest(const struct buf *contents)
{
	const char *bytes = buf_str(contents);
	bool is_text = strlen(bytes) == contents->length && utf8_is_valid(bytes, contents->length);

	return is_text ? PIECE_CHARACTER : PIECE_BYTE;
}

static size_t piece_length(const char *at, size_t left, enum piece piece)
{
	if (piece == PIECE_LINE) {
		const char *newline = memchr(at, '\n', left);

		return newline ? (size_t)(newline - at) + 1 : left;
	}
	return piece == PIECE_CHARACTER ? MAX_OF(utf8_char_length(at, left), 1) : 1;
}

static bool is_fixed(const char *at, enum piece piece)
{
	return piece == PIECE_CHARACTER && (at[0] == '\n' || (at[0] == '\r' && at[1] == '\n'));
}

size_t pieces_count(const struct buf *contents, enum piece piece)
{
	size_t count = 0;

	for (size_t at = 0; at < contents->length;
	     at += piece_length(contents->data + at, contents->length - at, piece))
		count += !is_fixed(contents->data + at, piece);
	return count;
}

void pieces_cut(const struct buf *contents, enum piece piece, struct cut cut, struct buf *out)
{
	const char *bytes = buf_str(contents);
	size_t copied = 0;
	size_t index = 0;

	for (size_t at = 0, length; index < cut.start + cut.length; at += length) {
		length = piece_length(bytes + at, contents->length - at, piece);
		if (is_fixed(bytes + at, piece) || index++ < cut.start)
			continue;
		buf_add(out, bytes + copied, at - copied);
		copied = at + length;
	}
	buf_add(out, bytes + copied, contents->length - copied);
}
