#include "runner/commands/table.h"

#define COMMAND(name) extern const struct command command_##name;
#include "runner/commands/list.h"
#undef COMMAND

const struct command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "runner/commands/list.h"
#undef COMMAND
	NULL,
};
