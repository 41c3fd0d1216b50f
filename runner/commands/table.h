/* The table that runner/commands/list.h describes. */
#pragma once

#include "runner/cli/command.h"

/* Every command, in the order of the help, and then NULL. */
extern const struct command *const commands[];
