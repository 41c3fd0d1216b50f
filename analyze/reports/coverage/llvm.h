/* clang's and rustc's source-based coverage, read through llvm-profdata and llvm-cov. */
#pragma once

#include "analyze/reports/coverage/coverage.h"

/* Remembers which tools could read the profiles. Set `catalog`, and zero the rest. */
struct llvm_reader {
	struct catalog *catalog;
	char *profdata;
	char *cov;
};

struct llvm_run {
	struct strv profiles; /* .profraw files */
	struct strv objects;  /* the instrumented programs and libraries that wrote them */
	const char *merged;   /* a file to write on the way */
	const char *dir;      /* what relative source paths lie under */
};

/*
 * A raw profile can be read only by the tools of its own LLVM version. These are $LLVM_PROFDATA
 * and $LLVM_COV if set, or else the first pair in PATH that can: plain, or with a suffix like -14.
 */
int llvm_read(struct llvm_reader *reader, const struct llvm_run *run, struct coverage *coverage,
	      struct error *err);
void llvm_reader_release(struct llvm_reader *reader);
