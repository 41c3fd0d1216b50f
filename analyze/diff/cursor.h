/* Walks through the lines of a console that count in a comparison. */
#pragma once

#include "analyze/diff/console_diff.h"
#include "analyze/log/reader.h"

struct cursor {
	const struct console *console;
	size_t next_path;
	struct reader reader;

	bool at_end;
	struct log_line line;
	uint64_t position; /* from 1, and rising through all of the logs */
	struct buf masked;
	uint64_t hash; /* 0 until cursor_hash */
};

#define cleanup_cursor cleanup(cursor_release)

/* Moves to the next line that is neither blank nor ignored. */
int cursor_advance(struct cursor *cursor, struct error *err);
/* Masks the line, and returns a hash of that and its source which is never 0. */
uint64_t cursor_hash(struct cursor *cursor);
/* Whether the source is part of what the line says: a service or "150:" is, a pid or a task is not. */
bool cursor_source_counts(const struct cursor *cursor);
void cursor_release(struct cursor *cursor);
