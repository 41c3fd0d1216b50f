/* The C library's frames, where a tool prints them like the user's own. */
#pragma once

#include "analyze/logs/finding/finding.h"

/* Whether the C library has such a function. A program is free to have one of that name too. */
bool libc_has_function(const char *name);

/* For a frame of some shared library, whose source file is named without its folder. */
bool libc_has_source(const struct frame *frame);
