/* The inputs that `minimize --file` shortens: kept files of a record, and its standard input. */
#pragma once

#include "base/buf.h"
#include "capture/record/record.h"

#define SAMPLE_LIMIT (64 * MIB)

struct sample {
	char *path;  /* as the run saw it; NULL for standard input */
	mode_t mode; /* of the record's copy */
	struct buf contents;
	size_t lines_before;
	size_t bytes_before;
};

struct samples {
	VEC_OF(struct sample);
};

/* `name` is "-", or a path from the recorded directory or the caller's. A repeat is ignored. */
int samples_add(struct samples *samples, const struct record *record, const char *name,
		struct error *err);
void samples_release(struct samples *samples);
