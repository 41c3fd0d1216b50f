#include "analyze/compare/diff/cursor.h"

#include "analyze/compare/noise/numbers.h"
#include "analyze/logs/reader/shape.h"
#include "base/text.h"

#define LINE_BITS 40
/* So that a frequent hit of one search does not repeat the other over a whole block. */
#define SEARCH_REACH (8 * KIB)

static int open_log(struct cursor *cursor, size_t index, struct error *err)
{
	reader_release(&cursor->reader);
	cursor->next_path = index + 1;
	return reader_open(&cursor->reader, cursor->console->paths->items[index], err);
}

static int next_line(struct cursor *cursor, struct error *err)
{
	const struct strv *paths = cursor->console->paths;

	for (;;) {
		int r = cursor->reader.input ? reader_next_line(&cursor->reader, &cursor->line, err)
					     : 0;

		if (r != 0 || cursor->next_path == paths->count)
			return r;
		if ((r = open_log(cursor, cursor->next_path, err)) < 0)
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
	while (r > 0 && (!line->length || is_unwinders_guess(line) || noise_is_line(line->text) ||
			 rules_ignore_line(cursor->console->rules, line)));
	cursor->at_end = r <= 0;
	cursor->position = (uint64_t)(cursor->next_path - 1) << LINE_BITS | line->number;
	cursor->hash = 0;
	return MIN_OF(r, 0);
}

int cursor_approach(struct cursor *cursor, uint64_t position, struct error *err)
{
	size_t index = position >> LINE_BITS;
	int r = index >= cursor->next_path ? open_log(cursor, index, err) : 0;

	if (r < 0 || index + 1 < cursor->next_path)
		return r;
	return reader_skip_towards(&cursor->reader, position & ((UINT64_C(1) << LINE_BITS) - 1),
				   err);
}

static size_t count_equal_bytes(const char *a, const char *b, size_t limit)
{
	size_t count = 0;

	while (count + 16 <= limit && !memcmp(a + count, b + count, 16))
		count += 16;
	while (count < limit && a[count] == b[count])
		count++;
	return count;
}

void cursors_skip_same(struct cursor *a, struct cursor *b)
{
	const struct block *rest_a = &a->reader.rest, *rest_b = &b->reader.rest;
	const char *line_a = rest_a->start, *at_a = line_a;
	const char *line_b = rest_b->start, *at_b = line_b;

	while (at_a < rest_a->end && at_b < rest_b->end) {
		size_t limit = (size_t)MIN_OF(rest_a->end - at_a, rest_b->end - at_b);
		size_t equal = count_equal_bytes(at_a, at_b, limit);
		const char *newline = memrchr(at_a, '\n', equal);

		if (newline) {
			line_a = newline + 1;
			line_b = at_b + (line_a - at_a);
		}
		at_a += equal;
		at_b += equal;
		if (equal == limit || !skip_noisy_numbers(line_a, &at_a, line_b, &at_b))
			break;
	}
	reader_skip(&a->reader, line_a);
	reader_skip(&b->reader, line_b);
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
	noise_mask(cursor->console->noise, cursor->line.text, cursor->line.length, &cursor->masked);
	cursor->hash = hash_text(buf_str(&cursor->masked), cursor->masked.length) ?: 1;
	return cursor->hash;
}

void cursor_release(struct cursor *cursor)
{
	reader_release(&cursor->reader);
	buf_release(&cursor->masked);
}

/* A line in a wrapper (see wrapped.h) may spell the piece with escapes, so those are read too. */
static void skip_lines_without(struct reader *reader, const char *piece)
{
	const char *start = reader->rest.start, *end = reader->rest.end;

	if (start == end)
		return;
	end = start + MIN_OF((size_t)(end - start), SEARCH_REACH);
	end = memchr(start, '\\', (size_t)(end - start)) ?: end;
	end = memmem(start, (size_t)(end - start), piece, strlen(piece)) ?: end;
	if ((end = memrchr(start, '\n', (size_t)(end - start))))
		reader_skip(reader, end + 1);
}

int console_count_line(const struct console *console, const char *piece, uint64_t hash,
		       uint64_t *ret, struct error *err)
{
	cleanup_cursor struct cursor cursor = { .console = console };
	uint64_t count = 0;
	int r;

	while ((r = cursor_advance(&cursor, err)) == 0 && !cursor.at_end) {
		count += strstr(cursor.line.text, piece) && cursor_hash(&cursor) == hash;
		skip_lines_without(&cursor.reader, piece);
	}
	*ret = count;
	return r;
}
