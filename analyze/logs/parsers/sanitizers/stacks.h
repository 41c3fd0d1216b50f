/* The stacks in a report, which all the sanitizers and libFuzzer print alike. */
#pragma once

#include "analyze/logs/parsers/common/draft.h"

/* Symbolizing takes seconds, in which other threads and processes go on printing. */
#define SANITIZER_PATIENCE 1000

/* The line above a stack, without its indentation, and what it makes of that stack. */
struct stack_heading {
	const char *form;
	const char *role;
	bool identifies;
};

struct sanitizer_report {
	struct finding finding;
	long next_frame;  /* the number that the next frame of the last stack should have */
	bool has_heading; /* the last stack has its heading and awaits its frames */
};

/*
 * Reads a frame, or a heading from a table that ends in a zeroed row; false for any other line.
 * A first stack without a heading identifies the finding, in the role "access".
 */
bool sanitizer_read_stacks(struct sanitizer_report *report, const char *text,
			   const struct stack_heading *headings);

/* Whether the text is a frame, and which number it has. */
bool sanitizer_is_frame(const char *text, long *ret_number);
/* Whether the text is the first line of some sanitizer's report. */
bool sanitizer_is_headline(const char *text);
/* Parses what follows a frame's number and address, which is also how a SUMMARY line ends. */
struct frame sanitizer_parse_place(const char *text);

/* Emits the report, if one was begun, and makes it ready for the next. */
void sanitizer_emit(struct sanitizer_report *report, struct scan *scan);
