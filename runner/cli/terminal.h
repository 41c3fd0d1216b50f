/* Results go to stdout, everything else to stderr. Text from a log or a record is made printable.
 */
#pragma once

#include "base/json.h"

/* The `format` of every JSON result. Keys are added without changing it. */
#define RESULT_FORMAT 1

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_GOOD,
	STYLE_BAD,
	STYLE_NOTICE,
	STYLE_REMOVED,
	STYLE_ADDED,
	STYLE_REMOVED_WORD,
	STYLE_ADDED_WORD,
};

/* True if stdout is a terminal, unless NO_COLOR or TERM=dumb says otherwise. */
bool terminal_has_color(void);
/* The columns of stdout, or 100 if it is no terminal. */
size_t terminal_width(void);

/*
 * Prints to stdout in a style. Every control character is spelled out, except for newlines at
 * the start and the end of `format`, so arguments can neither move the cursor nor forge a line.
 */
PRINTF_LIKE(2, 3) void say(enum style style, const char *format, ...);
/* One row of a two-column list: the dimmed label, then the value and a newline. */
PRINTF_LIKE(2, 3) void say_field(const char *label, const char *format, ...);

/* One line each on stderr, after "refail: ". */
PRINTF_LIKE(1, 2) void terminal_note(const char *format, ...);
PRINTF_LIKE(1, 2) void terminal_warn(const char *format, ...);
PRINTF_LIKE(1, 2) void terminal_error(const char *format, ...);

/* Prints a command's JSON result, with `format` as its first key. */
void terminal_print_json(json_t *result);
/* For a command that another runs: its JSON result goes to `fd` in place of stdout. */
void terminal_send_json_to(int fd);
void terminal_mute_warnings(void);
