/*
 * Coverage from a build with --coverage, by gcc or by clang.
 *
 * The files are read here rather than by the gcov program, which must be of the compiler's own
 * version, reads the notes anew for each run, and gives wrong counts after a crash.
 */
#pragma once

#include "analyze/reports/coverage/coverage.h"

/* Remembers the notes that it has read. Set `catalog`, and zero the rest. */
struct gcov_reader {
	struct catalog *catalog;
	struct map notes;
};

/*
 * Reads the .gcda file `data`. The compiler wrote its notes at `built_at`, and `copies` are the
 * places to look for them now. -ESTALE if they are gone, or belong to another build, or if an
 * earlier call read the data of another build.
 */
int gcov_read(struct gcov_reader *reader, const char *data, const char *built_at,
	      const struct strv *copies, struct coverage *coverage, struct error *err);
void gcov_reader_release(struct gcov_reader *reader);
