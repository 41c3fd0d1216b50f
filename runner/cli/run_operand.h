/* An operand that may be a log, a record or a pack, as `findings` and `diff` take it. */
#pragma once

#include <stdio.h>

#include "analyze/compare/run/compare.h"
#include "replay/core/loaded_record.h"
#include "runner/cli/options.h"

struct log_options {
	const char *config;
	struct strv symbols;
};

/* For OPTION_INCLUDE. */
extern const struct option_spec log_option_specs[];

struct run_operand {
	bool is_record;
	struct loaded_record loaded; /* of a log, only the analysis is filled in */
	char *log;
	FILE *copy; /* of a pipe */
};

#define cleanup_run_operand cleanup(run_operand_release)

/*
 * Analyzes it, and prints the analysis's warnings. With `rereadable`, a pipe is first copied to an
 * unnamed file.
 */
int run_operand_open(const char *path, const struct log_options *options, bool rereadable,
		     struct run_operand *operand, struct error *err);
struct compared_run run_operand_as_run(const struct run_operand *operand);
void run_operand_release(struct run_operand *operand);
