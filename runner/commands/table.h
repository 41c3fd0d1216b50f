/* The table that runner/commands/list.h describes. */
#pragma once

#include "runner/cli/help.h"

/* Every command, in the order of the help, and then NULL. */
extern const struct command *const commands[];
/* The same, under the questions that they answer. */
extern const struct overview_row overview[];
