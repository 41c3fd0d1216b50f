/* The differences in files: what the failing record kept, against another record's or today's. */
#pragma once

#include "replay/experiments/why/factors.h"

void files_collect(struct experiment *experiment, const struct counterpart *counterpart,
		   struct factors *out);
/* "12 KiB, sha256 9f86d081884c", or NULL for a file that is empty or cannot be read. */
char *files_describe(const char *path);
