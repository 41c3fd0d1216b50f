/* Some lines of a log, and which of their numbers have been seen to vary. */
#pragma once

#include "analyze/logs/reader/reader.h"
#include "base/buf.h"
#include "base/vec.h"

struct varying_number {
	size_t start;
	size_t end;
	unsigned forms; /* that it has had, such as zero or hexadecimal; no other form fits */
};

struct varying_numbers {
	VEC_OF(struct varying_number);
};

struct stencil {
	struct buf text;
	struct varying_numbers numbers;
};

/* Makes it fit these whole lines too. If more than numbers differ, it then fits only them. */
void stencil_widen(struct stencil *stencil, struct block lines);
/* Past the lines at `at` if they fit, or NULL. */
const char *stencil_skip(const struct stencil *stencil, const char *at, const char *end);
/* Leaves it empty, so that it fits nothing. */
void stencil_release(struct stencil *stencil);
