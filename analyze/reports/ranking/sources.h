/* The text of source files, to show beside a ranking. */
#pragma once

#include "base/buf.h"
#include "base/map.h"
#include "base/vec.h"

/* A larger file is shown without its text. */
#define SOURCE_FILE_LIMIT (16 * MIB)

/* Its lines, without their endings; none if it could not be read. */
struct source {
	VEC_OF(const char *);
	struct buf text;
};

struct sources {
	struct map by_path;
};

/* Takes the text of `path` from the file `copy`. */
const struct source *sources_load(struct sources *sources, const char *path, const char *copy);
/* NULL if it was never loaded. */
const struct source *sources_find(const struct sources *sources, const char *path);
/* Numbered from 1. NULL if the text is not known. */
const char *sources_line(const struct sources *sources, const char *path, size_t number);
void sources_release(struct sources *sources);
