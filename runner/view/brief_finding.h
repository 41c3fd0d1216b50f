/* The pieces of a brief that show a log's text. It is always inside a code span or a block. */
#pragma once

#include "analyze/logs/finding/finding.h"
#include "base/buf.h"
#include "capture/record/record.h"

/* The longest line that a brief quotes, in characters. */
#define BRIEF_WIDTH 200

/* A code span of at most BRIEF_WIDTH characters. */
void brief_add_code(struct buf *out, const char *text);
/* "- Label: `text`", unless `text` is NULL. */
void brief_add_item(struct buf *out, const char *label, const char *text);
/* Appends at most BRIEF_WIDTH characters of `text`, and a newline, to the text of a block. */
void brief_add_line(struct buf *block, const char *text);

/* One list item. */
void brief_add_finding_line(struct buf *out, const struct finding *finding);
/* Its facts, message and stacks, with the source around each stack's guilty line. */
void brief_add_finding(struct buf *out, const struct finding *finding, const struct record *record);
