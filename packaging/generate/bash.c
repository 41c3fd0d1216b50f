#include "packaging/generate/generate.h"

/* As _refail_offer reads them. */
static const char *const offer_names[] = {
	[OFFER_NOTHING] = "nothing",
	[OFFER_FILES] = "files",
	[OFFER_FOLDERS] = "folders",
	[OFFER_PROGRAMS] = "programs",
};

static void add_option(struct buf *out, const struct option_spec *option)
{
	cleanup_free char *words = option->argument ? offer_words(option->argument) : NULL;
	cleanup_free char *offer =
		words ? xasprintf("'words %s'", words)
		      : xstrdup(option->argument ? offer_names[offer_for_option(option)] : "flag");

	buf_printf(out, "            [--%s]=%s", option->name, offer);
	if (option->letter)
		buf_printf(out, " [-%c]=%s", option->letter, offer);
	buf_add_char(out, '\n');
}

void bash_add_command(struct buf *out, const struct command *command,
		      const struct option_list *options)
{
	cleanup_free char *verbs = offer_words(command->operands);

	buf_printf(out, "    commands+=(%s)\n    if [[ $1 == %s ]]; then\n", command->name,
		   command->name);
	if (command->wraps_command)
		buf_add_str(out, "        first_operand=wrapped\n");
	else if (verbs)
		buf_printf(out, "        first_operand='words %s'\n", verbs);
	else if (command->most_operands > 0)
		buf_add_str(out, "        first_operand=files\n");
	buf_add_str(out, "        options+=(\n");
	vec_foreach(option, options)
		add_option(out, option);
	buf_add_str(out, "        )\n    fi\n");
}
