#include "runner/cli/help.h"

#include "base/text.h"

#define HELP_COLUMN 28

void help_print_overview(const struct overview_row *rows, FILE *out)
{
	fputs("refail makes a failed test fail again, and says truthfully whether it did.\n\n"
	      "usage: refail COMMAND [OPTION...] [ARGUMENT...]\n",
	      out);
	for (const struct overview_row *row = rows; row->question || row->command; row++) {
		if (row->question)
			fprintf(out, "\n%s\n", row->question);
		else if (!row->command->is_internal)
			fprintf(out, "  %-10s %s\n", row->command->name, row->command->summary);
	}
	fputs("\nexample:\n"
	      "  refail record -- ./test --seed 7\n"
	      "  refail replay\n\n"
	      "A RUN is a record's folder, a pack, a test's name, or a cause's letter from\n"
	      "'refail triage'. A ROOT is a folder of records, by default $REFAIL_DIR or\n"
	      "refail-runs. ROOT/NAME seeks a test or a letter in another root, or in a pack.\n"
	      "'refail COMMAND --help' describes one command.\n",
	      out);
}

static void print_option(const struct option_spec *option)
{
	int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

	width += printf("--%s", option->name);
	if (option->argument)
		width += printf(" %s", option->argument);
	if (width >= HELP_COLUMN - 1) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

void help_print_command(const struct command *command, const struct option_list *options)
{
	cleanup_strv struct strv examples = { 0 };

	printf("usage: refail %s [OPTION...]%s%s\n\n%s\n", command->name,
	       *command->operands ? " " : "", command->operands, command->description);
	if (shorthand_has_default(command->shorthand))
		puts(shorthand_describe(command->shorthand));
	puts("\noptions:");
	vec_foreach(option, options)
		print_option(option);
	strv_split(&examples, command->example, "\n");
	printf("\nexample%s:\n", plural(examples.count));
	strv_foreach(example, &examples)
		printf("  %s\n", example);
}
