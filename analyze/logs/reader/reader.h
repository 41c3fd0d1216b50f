/* Reads a log in blocks of whole lines, in constant memory. */
#pragma once

#include "analyze/logs/reader/input.h"
#include "analyze/logs/reader/line.h"

/* Readable bytes after the end of a block, for code that loads a word at a time. */
#define BLOCK_PADDING 64

/* Free of escape sequences and NULs. It ends in a newline, unless one line is too long for it. */
struct block {
	const char *start;
	const char *end;
};

struct reader {
	struct input *input;
	char *buffer;
	size_t handed_out;
	size_t filled;
	bool started;
	bool at_end;

	/* For reader_next_line */
	struct block rest;
	uint64_t lines_done;
	char *text;
};

#define cleanup_reader cleanup(reader_release)

int reader_open(struct reader *reader, const char *path, struct error *err);
void reader_release(struct reader *reader);

/* Both return 1, or 0 at the end. What they give lasts until the next call. Use only one of them.
 */
int reader_next_block(struct reader *reader, struct block *ret, struct error *err);
/*
 * Of a line with carriage returns it gives the last part, which is what stays on a terminal. A line
 * longer than LINE_LIMIT comes in pieces, all with its number.
 */
int reader_next_line(struct reader *reader, struct log_line *ret, struct error *err);

/* Passes over lines of `rest`, up to `to`, which is just after a newline. */
void reader_skip(struct reader *reader, const char *to);
/* Passes over whole blocks, as long as line `number` stays ahead. */
int reader_skip_towards(struct reader *reader, uint64_t number, struct error *err);

size_t count_newlines(const char *start, const char *end);
