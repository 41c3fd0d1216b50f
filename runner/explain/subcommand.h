/* Runs another of refail's commands, and takes the JSON that it would print. */
#pragma once

#include "base/json.h"
#include "runner/cli/command.h"

struct subcommand {
	const struct command *command;
	const struct strv *arguments;
	double deadline; /* see clock_seconds; 0 for none */
	bool is_quiet;	 /* it prints no warnings: an earlier command has given the same */
};

/*
 * The command runs in a child that has this process's streams and terminal, so `why` still compares
 * with the user's shell. At the deadline or after an interrupt, it is asked to stop and give its
 * best answer. The command's own error becomes this function's.
 */
int subcommand_run(const struct subcommand *subcommand, json_t **ret, struct error *err);
