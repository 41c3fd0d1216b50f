/* A Python traceback, which unittest, pytest and cocotb print too. */
#pragma once

#include "analyze/logs/parsers/common/draft.h"

/* Zeroed, it awaits the first line. Of a chain of exceptions it keeps the last, which escaped. */
struct traceback {
	struct stack frames; /* outermost first */
	char *type;
	char *message;
	char *source; /* the line of code at the innermost frame */
	struct strv causes;
	size_t indent;
	uint64_t last_line; /* of the latest frame, or of the exception and its message */
	bool begun;
	bool chained; /* the next traceback goes on with this one */
	bool group;
};

bool traceback_begins(const char *text);
/* PARSE_ENDED means that another traceback begins. */
enum parse_result traceback_feed(struct traceback *traceback, const struct log_line *line);
/*
 * Gives the finding its type, message, check and stack, and zeroes the traceback. If the finding
 * names a function, as a test's does, that identifies it in place of the stack.
 */
void traceback_finish(struct traceback *traceback, struct finding *finding);

/* For an AssertionError, `source` becomes the check, and what was the check its values. */
void python_set_assertion(struct finding *finding, const char *source);

void python_begin_exception(struct finding *finding);
/* Whether a file belongs to Python itself or to an installed package. */
bool python_is_library(const char *path);
/* Splits "Name: message" or a bare "Name". */
bool python_match_exception(const char *text, struct fields *ret);
