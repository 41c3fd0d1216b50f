/* The source text around a frame's line, as it was when the run was recorded. */
#pragma once

#include "analyze/logs/finding/finding.h"
#include "capture/record/record.h"

/*
 * Appends the line and `context` lines on each side, and returns the number of the first, or 0.
 * A log can name any file, so it reads only source files of the workspace or of the record, and
 * only if they have not changed.
 */
long excerpt_read(const struct record *record, const struct frame *frame, long context,
		  struct strv *lines);
/* Whether its name is that of a source file, in a programming or a hardware language. */
bool path_is_source(const char *path);
