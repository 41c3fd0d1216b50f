/* --stop-pattern, in the shape that a session asks for. */
#pragma once

#include "analyze/logs/rules/pattern.h"

/* `patterns` is a struct patterns. */
static inline bool is_stop_line(void *patterns, const char *line, size_t length)
{
	return patterns_match(patterns, line, length);
}
