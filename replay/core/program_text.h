/* Tells which framework a test program was built with, from the text that it holds. */
#pragma once

#include "capture/record/record.h"

/* Appends the contents of the file at the recorded `path`, as a replay will see it, if any. */
void program_read(const struct record *record, const char *path, struct buf *out);
bool program_holds(const struct buf *program, const char *text);
