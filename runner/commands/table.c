#include "runner/commands/table.h"

#define QUESTION(text)
#define COMMAND(name) extern const struct command command_##name;
#include "runner/commands/list.h"
#undef COMMAND

const struct command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "runner/commands/list.h"
#undef COMMAND
	NULL,
};

#undef QUESTION
const struct overview_row overview[] = {
#define QUESTION(text) { .question = (text) },
#define COMMAND(name) { .command = &command_##name },
#include "runner/commands/list.h"
	{ 0 },
};
