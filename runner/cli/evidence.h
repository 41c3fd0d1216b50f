/* An operand that may be a log, a record or a pack, as `findings` and `diff` take it. */
#pragma once

#include <stdio.h>

#include "analyze/compare/run/compare.h"
#include "replay/core/loaded_record.h"
#include "runner/cli/options.h"

struct evidence_options {
	const char *config;
	struct strv symbols;
};

/* For OPTION_INCLUDE. */
extern const struct option_spec evidence_option_specs[];

struct evidence {
	bool is_record;
	struct loaded_record loaded; /* of a log, only the analysis is filled in */
	char *log;
	FILE *copy; /* of a pipe */
};

#define cleanup_evidence cleanup(evidence_release)

/*
 * Analyzes it, and prints the analysis's warnings. With `rereadable`, a pipe is first copied to an
 * unnamed file.
 */
int evidence_open(const char *path, const struct evidence_options *options, bool rereadable,
		  struct evidence *evidence, struct error *err);
struct compared_run evidence_as_run(const struct evidence *evidence);
void evidence_release(struct evidence *evidence);
