#include "runner/cli/command.h"

#include "capture/pack/pack.h"
#include "capture/record/record.h"
#include "runner/cli/help.h"
#include "runner/cli/terminal.h"

#define EXIT_WRAPPER_TROUBLE 125

static int check_operands(const struct command *command, const struct strv *operands,
			  struct error *err)
{
	if (operands->count == 0 && shorthand_has_default(command->shorthand))
		return 0;
	if (operands->count < command->least_operands)
		return error_say(err, EINVAL, "%s needs %s", command->name, command->operands);
	if (operands->count > command->most_operands)
		return error_say(err, EINVAL, "unexpected argument '%s'",
				 operands->items[command->most_operands]);
	return 0;
}

/* In "-- RUN" the dashes only end the options, as for any other command. */
static void set_passed_arguments_aside(struct parsed_options *parsed, struct strv *passed)
{
	struct strv *operands = &parsed->operands;
	size_t first = operands->count - parsed->after_dashes;

	if (operands->count == 1 && first == 0 &&
	    (record_exists(operands->items[0]) || pack_recognize(operands->items[0])))
		return;
	while (operands->count > first) {
		strv_push(passed, operands->items[first]);
		strv_remove(operands, first);
	}
}

/* A wrapper's exit 2 would pass for its command's. */
static void end_wrapper_without_memory(void)
{
	terminal_error("out of memory");
	_exit(EXIT_WRAPPER_TROUBLE);
}

int command_call(const struct command *command, char **arguments, struct error *err)
{
	cleanup(option_list_release) struct option_list list = { 0 };
	struct parsed_options parsed = { .values = xcalloc(1, command->options_size) };
	cleanup_strv struct strv passed = { 0 };

	option_list_fill(&list, command->options);
	if (command->defaults)
		memcpy(parsed.values, command->defaults, command->options_size);
	int r = options_parse(&list, arguments, command->wraps_command, &parsed, err);

	if (command->passes_arguments)
		set_passed_arguments_aside(&parsed, &passed);
	if (r == 0 && !parsed.help)
		r = check_operands(command, &parsed.operands, err);
	if (r < 0) {
		cleanup_free char *cause = xstrdup(err->message);

		r = error_say(err, -r, "%s; see 'refail %s --help'", cause, command->name);
	} else if (parsed.help) {
		help_print_command(command, &list);
	} else {
		r = shorthand_expand(command->shorthand, &parsed.operands, err);
		strv_extend(&parsed.operands, &passed);
		if (r == 0)
			r = command->run(parsed.values, &parsed.operands, err);
	}
	options_release(&list, &parsed);
	return r;
}

int command_execute(const struct command *command, char **arguments)
{
	struct error cause = { 0 };

	if (command->wraps_command)
		alloc_on_failure(end_wrapper_without_memory);
	int r = command_call(command, arguments, &cause);

	if (r >= 0)
		return r;
	terminal_error("%s", cause.message);
	return command->wraps_command ? EXIT_WRAPPER_TROUBLE : EXIT_TROUBLE;
}
