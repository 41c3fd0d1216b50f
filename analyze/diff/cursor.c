#include "analyze/diff/cursor.h"

#include "analyze/log/shape.h"
#include "base/text.h"

static int next_line(struct cursor *cursor, struct error *err)
{
	const struct strv *paths = cursor->console->paths;

	for (;;) {
		int r = cursor->reader.input ? reader_next_line(&cursor->reader, &cursor->line, err) : 0;

		if (r != 0 || cursor->next_path == paths->count)
			return r;
		reader_release(&cursor->reader);
		if ((r = reader_open(&cursor->reader, paths->items[cursor->next_path++], err)) < 0)
			return r;
	}
}

/* The kernel prints whatever stale addresses lie on the stack as " ? function+0x1f/0x80". */
static bool is_unwinders_guess(const struct log_line *line)
{
	return shape_skip(line->text, " ? *+0x");
}

int cursor_advance(struct cursor *cursor, struct error *err)
{
	const struct log_line *line = &cursor->line;
	int r;

	do
		r = next_line(cursor, err);
	while (r > 0 && (!line->length || is_unwinders_guess(line) || rules_ignore_line(cursor->console->rules, line)));
	cursor->at_end = r <= 0;
	cursor->position++;
	cursor->hash = 0;
	return MIN_OF(r, 0);
}

/* Eight bytes at a time, which hash_bytes is too general for. */
static uint64_t hash_text(const char *text, size_t length)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t hash = length * odd;
	uint64_t word;

	for (; length >= sizeof(word); text += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		hash = (hash ^ word) * odd;
		hash ^= hash >> 29;
	}
	for (word = 0; length; length--)
		word = word << 8 | (unsigned char)text[length - 1];
	hash = (hash ^ word) * odd;
	hash = (hash ^ hash >> 32) * odd;
	return hash ^ hash >> 29;
}

bool cursor_source_counts(const struct cursor *cursor)
{
	const struct log_line *line = &cursor->line;

	return line->source[0] && !line->kernel &&
	       (!is_digit(line->source[0]) || shape_skip(line->whole, "#: "));
}

uint64_t cursor_hash(struct cursor *cursor)
{
	if (cursor->hash)
		return cursor->hash;
	buf_set_length(&cursor->masked, 0);
	if (cursor_source_counts(cursor)) {
		buf_add_str(&cursor->masked, cursor->line.source);
		buf_add_str(&cursor->masked, ": ");
	}
	noise_mask(&cursor->console->rules->noise, cursor->line.text, cursor->line.length,
		   &cursor->masked);
	cursor->hash = hash_text(buf_str(&cursor->masked), cursor->masked.length) ?: 1;
	return cursor->hash;
}

void cursor_release(struct cursor *cursor)
{
	reader_release(&cursor->reader);
	buf_release(&cursor->masked);
}
