/* The form of cmd.args and cmd.env: one string a line. */
#pragma once

#include "base/buf.h"
#include "capture/record/parts.h"

/* Appends the file's text to `out`, and renews the note that run.json keeps about it. */
void lines_encode(const struct strv *lines, struct buf *out, struct lines_note *note);
/*
 * Reads the strings back exactly. If an editor has saved the file since, it undoes the BOM, the
 * CRLF and the blank lines at the end that editors add.
 */
int lines_decode(const struct buf *text, const struct lines_note *note, struct strv *lines,
		 struct error *err);
/* Whether these are the strings that the note was made for. */
bool lines_match(const struct strv *lines, const struct lines_note *note);
