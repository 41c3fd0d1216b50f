#include "base/text.h"
#include "packaging/generate/generate.h"

static const char *const actions[] = {
	[OFFER_NOTHING] = " ",
	[OFFER_FILES] = "_files",
	[OFFER_FOLDERS] = "_files -/",
	[OFFER_PROGRAMS] = "_cmdstring",
};

/* For a part of a specification of _arguments, inside single quotes. */
static void add_escaped(struct buf *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("[]:\\", *text))
			buf_add_char(out, '\\');
		if (*text == '\'')
			buf_add_str(out, "'\\''");
		else
			buf_add_char(out, *text);
	}
}

static void add_value(struct buf *out, const struct option_spec *option)
{
	cleanup_free char *words = offer_words(option->argument);

	buf_add_char(out, ':');
	add_escaped(out, option->argument);
	if (words)
		buf_printf(out, ":(%s)", words);
	else
		buf_printf(out, ":%s", actions[offer_for_option(option)]);
}

static void add_option(struct buf *out, const struct option_spec *option)
{
	bool repeats = option->type == OPTION_LIST;
	const char *attached = option->argument ? "+" : "";
	const char *equals = option->argument ? "=" : "";

	buf_printf(out, "            '%s", repeats ? "*" : "");
	if (option->letter && !repeats)
		buf_printf(out, "(-%c --%s)", option->letter, option->name);
	if (option->letter)
		buf_printf(out, "'{-%c%s,--%s%s}'[", option->letter, attached, option->name,
			   equals);
	else
		buf_printf(out, "--%s%s[", option->name, equals);
	add_escaped(out, option->help);
	buf_add_char(out, ']');
	if (option->argument)
		add_value(out, option);
	buf_add_str(out, "'\n");
}

void zsh_add_command(struct buf *out, const struct command *command,
		     const struct option_list *options)
{
	cleanup_free char *verbs = offer_words(command->operands);

	buf_printf(out, "    subcommands+=('%s:", command->name);
	add_escaped(out, command->summary);
	buf_printf(out, "')\n    if [[ $1 == %s ]]; then\n        specs+=(\n", command->name);
	vec_foreach(option, options)
		add_option(out, option);
	if (verbs)
		buf_printf(out, "            '1:action:(%s)'\n", verbs);
	if (command->wraps_command)
		buf_add_str(out, "            '(-)1:program:_command_names -e'\n"
				 "            '*::argument:_normal'\n");
	else if (command->most_operands > 0)
		buf_add_str(out, "            '*:file:_files'\n");
	buf_add_str(out, "        )\n    fi\n");
}
