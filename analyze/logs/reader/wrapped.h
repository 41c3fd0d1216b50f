/* Logs that hold each line of a console in a quoted string: LAVA's, and that of go test -json. */
#pragma once

#include "base/macros.h"

struct wrapped_line {
	char *text; /* NUL-terminated */
	size_t length;
	const char *source; /* who printed it, or NULL; not NUL-terminated */
	size_t source_length;
};

/* If `line` is such a record, decodes the console's text in place. */
bool wrapped_line_open(char *line, struct wrapped_line *ret);
