/* A command is one file in runner/commands/, and one row in runner/commands/list.h. */
#pragma once

#include "runner/cli/options.h"
#include "runner/cli/shorthand.h"

/* The exit codes that every command but `record` shares. */
enum {
	EXIT_YES = 0,
	EXIT_NO = 1,
	EXIT_TROUBLE = 2,
	EXIT_INCONCLUSIVE = 3,
};

#define ANY_NUMBER SIZE_MAX

struct command {
	const char *name;
	const char *summary;	 /* one line, for the list of commands */
	const char *operands;	 /* as in the usage line: "RUN|ROOT..." */
	const char *description; /* lines of at most 80 columns, with the exit codes */
	const char *example;	 /* one command a line */
	size_t least_operands;
	size_t most_operands;
	enum shorthand shorthand; /* `run` gets the operands with these expanded */

	const struct option_spec *options;
	const void *defaults; /* an options struct to start from; NULL for a zeroed one */
	size_t options_size;
	/* The words after "--" are for the test. They follow the operands that `run` gets. */
	bool passes_arguments;
	bool is_internal;   /* left out of the help: only refail itself runs it */
	bool wraps_command; /* its operands are a command line, and its own errors exit 125 */

	/* Returns the exit code, or a negative error for main to print. */
	int (*run)(const void *options, const struct strv *operands, struct error *err);
};

/* Parses the arguments after the command's name, runs it, and returns the exit code. */
int command_execute(const struct command *command, char **arguments);
/* The same, but an error is returned and not printed. */
int command_call(const struct command *command, char **arguments, struct error *err);
