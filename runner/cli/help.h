/* --help, made from the tables of commands and options. */
#pragma once

#include <stdio.h>

#include "runner/cli/command.h"

/* A heading or a command. A table ends with a zeroed row. */
struct overview_row {
	const char *question;
	const struct command *command;
};

void help_print_overview(const struct overview_row *rows, FILE *out);
void help_print_command(const struct command *command, const struct option_list *options);
