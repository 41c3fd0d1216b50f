/* A .gcno file: the flow graph of each function of one object file, and the lines of its blocks. */
#pragma once

#include "analyze/reports/coverage/catalog.h"
#include "base/error.h"

/* Blocks 0 and 1 are a function's entry and exit, and hold no code. */
#define GCOV_FIRST_BLOCK 2

struct gcov_arc {
	uint32_t from;
	uint32_t to;
	bool counted; /* it has a counter; the others form a spanning tree, and are derived */
};

struct gcov_line {
	uint32_t block;
	uint32_t line; /* an id of the catalog */
};

struct gcov_function {
	uint32_t ident;
	uint32_t function; /* an id of the catalog */
	uint32_t block_count;
	struct {
		VEC_OF(struct gcov_arc);
	} arcs; /* in the order of the counters */
	struct {
		VEC_OF(struct gcov_line);
	} lines; /* block by block, in the order in which a block runs them */
};

struct gcov_notes {
	VEC_OF(struct gcov_function);
	uint32_t stamp;
};

/*
 * Reads the file at `path`, which the compiler wrote at `built_at`, and adds its functions and
 * lines to the catalog. -ESTALE, with nothing added, if it does not have the `stamp`.
 */
int gcov_notes_read(const char *path, const char *built_at, uint32_t stamp, struct catalog *catalog,
		    struct gcov_notes *notes, struct error *err);
/* NULL if there is none. Quick when functions are looked up in order, through one `*hint`. */
const struct gcov_function *gcov_notes_find(const struct gcov_notes *notes, uint32_t ident,
					    size_t *hint);
void gcov_notes_release(struct gcov_notes *notes);
