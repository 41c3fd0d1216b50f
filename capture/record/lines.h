/* The form of cmd.args and cmd.env: one string a line. */
#pragma once

#include "base/buf.h"
#include "base/json.h"

/* Appends the file's text to `out`, and returns the note that run.json keeps about it. */
json_t *lines_encode(const struct strv *lines, struct buf *out);
/*
 * Reads the strings back exactly. If an editor has saved the file since, it undoes the BOM, the
 * CRLF and the blank lines at the end that editors add. `note` is NULL for a legacy record.
 */
int lines_decode(const struct buf *text, const json_t *note, struct strv *lines, struct error *err);
/* Whether these are the strings that the note was made for. */
bool lines_match(const struct strv *lines, const json_t *note);
