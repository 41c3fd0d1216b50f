/* The contents of a file as a sequence of pieces to cut from. */
#pragma once

#include "base/buf.h"
#include "replay/experiments/search/reduce.h"

enum piece {
	PIECE_LINE,
	/* Of text: a whole UTF-8 character. Line ends are never cut, so that lines stay apart. */
	PIECE_CHARACTER,
	PIECE_BYTE,
};

/* PIECE_CHARACTER for UTF-8 without a NUL, and otherwise PIECE_BYTE. */
enum piece pieces_finest(const struct buf *contents);
size_t pieces_count(const struct buf *contents, enum piece piece);
/* Appends to `out` all of `contents` but the pieces of the cut. */
void pieces_cut(const struct buf *contents, enum piece piece, struct cut cut, struct buf *out);
