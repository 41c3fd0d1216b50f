/* One line of progress on stderr, redrawn in place. It shows only on a terminal. */
#pragma once

#include "base/macros.h"

/* With a `total` of 0 there is a count but no bar. */
PRINTF_LIKE(3, 4) void progress_show(size_t done, size_t total, const char *format, ...);
void progress_clear(void);
