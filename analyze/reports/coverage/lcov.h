/* lcov tracefiles, as lcov, gcovr, grcov, llvm-cov, coverage.py and Verilator write them. */
#pragma once

#include "analyze/reports/coverage/coverage.h"

#define LCOV_FILE_LIMIT (1024 * MIB)

/* Adds what one run's tracefile says. Its relative paths are taken under `dir`. */
int lcov_read_file(const char *path, const char *dir, struct catalog *catalog,
		   struct coverage *coverage, struct error *err);
/* The same for text, which it overwrites. An error begins with "line N". */
int lcov_read_text(char *text, const char *dir, struct catalog *catalog, struct coverage *coverage,
		   struct error *err);
