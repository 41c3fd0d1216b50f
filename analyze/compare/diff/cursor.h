/* Walks through the lines of a console that count in a comparison. */
#pragma once

#include "analyze/compare/diff/console_diff.h"
#include "analyze/logs/reader/reader.h"

struct cursor {
	const struct console *console;
	size_t next_path;
	struct reader reader;

	bool at_end;
	struct log_line line;
	uint64_t position; /* which log, in the high bits, and the number of the line in it */
	struct buf masked;
	uint64_t hash; /* 0 until cursor_hash */
};

#define cleanup_cursor cleanup(cursor_release)

/* Moves to the next line that is neither blank nor ignored. */
int cursor_advance(struct cursor *cursor, struct error *err);
/* Makes the next cursor_advance start at or before `position`, but not much before. */
int cursor_approach(struct cursor *cursor, uint64_t position, struct error *err);
/*
 * Makes the next cursor_advance of both pass over lines that are plainly the same in the two. This
 * works on raw blocks, and is where nearly all of two long, similar logs goes.
 */
void cursors_skip_same(struct cursor *a, struct cursor *b);

/* Masks the line, and returns a hash of that and its source which is never 0. */
uint64_t cursor_hash(struct cursor *cursor);
/* Whether the source is part of what the line says: a service or "150:" is, a pid or a task is not.
 */
bool cursor_source_counts(const struct cursor *cursor);
void cursor_release(struct cursor *cursor);

/* How many lines have this hash. Only those that hold `piece` are looked at. */
int console_count_line(const struct console *console, const char *piece, uint64_t hash,
		       uint64_t *ret, struct error *err);
