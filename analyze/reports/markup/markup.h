/*
 * Users' text inside HTML, XML and Markdown. It always stays text. Bytes that are not UTF-8 and
 * characters that XML forbids are spelled \xNN.
 */
#pragma once

#include "base/buf.h"

/* For the content of an element and for a quoted attribute, in HTML and in XML. NULL is empty. */
void markup_add_text(struct buf *out, const char *text);
void markup_add_bytes(struct buf *out, const char *bytes, size_t length);
/*
 * The format is markup, and every %s argument is text. The other conversions it knows are %d,
 * %ld, %zu and %f, with flags, width and precision written as digits, and %%.
 */
PRINTF_LIKE(2, 3) void markup_printf(struct buf *out, const char *format, ...);

/* On one line, and safe in a heading, a list or a table cell. NULL is empty. */
void markdown_add_text(struct buf *out, const char *text);
/* As markup_printf, for Markdown. */
PRINTF_LIKE(2, 3) void markdown_printf(struct buf *out, const char *format, ...);
/* A fenced block that `text` cannot end. */
void markdown_add_block(struct buf *out, const char *text);
/* A code span, on one line, that `text` cannot end. Not for a table cell. NULL is empty. */
void markdown_add_code(struct buf *out, const char *text);
