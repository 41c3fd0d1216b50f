/* --help, made from the tables of commands and options. */
#pragma once

#include <stdio.h>

#include "runner/cli/command.h"

void help_print_overview(const struct command *const *commands, FILE *out);
void help_print_command(const struct command *command, const struct option_list *options);
