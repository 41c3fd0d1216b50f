/* What the named groups of a format's patterns have captured, and the finding that this makes. */
#pragma once

#include "analyze/logs/finding/finding.h"
#include "analyze/logs/rules/format.h"
#include "analyze/logs/rules/pattern.h"
#include "base/buf.h"

/* A zeroed one is empty. */
struct captured {
	char *test, *function, *file, *type, *time;
	long line;
	struct buf message, check, values;
	struct buf shown; /* the finding's message */
	json_t *details;
	struct stack stack;
	bool fatal;
};

void captured_add(struct captured *captured, const struct captures *captures);
/* For a heading that is wrapped: its test's name goes on from the line before. */
void captured_continue(struct captured *captured, const struct captures *captures);
void captured_add_frame(struct captured *captured, const struct format *format,
			const struct captures *captures);
/* Fills an empty `to` with the fields that a report takes over from its context. */
void captured_inherit(struct captured *to, const struct captured *from);
/* Leaves `captured` empty. `start` is the rule of the report's first line. */
struct finding captured_take_finding(struct captured *captured, const struct format *format,
				     const struct format_rule *start);
void captured_release(struct captured *captured);
