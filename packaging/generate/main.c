/* usage: generate man|bash|zsh TEMPLATE, or generate libraries */
#include <stdio.h>

#include "base/dynlib.h"
#include "base/file.h"
#include "base/text.h"
#include "packaging/generate/generate.h"
#include "runner/commands/table.h"

static const struct format {
	const char *name;
	void (*add_command)(struct buf *out, const struct command *command,
			    const struct option_list *options);
} formats[] = {
	{ "man", man_add_command },
	{ "bash", bash_add_command },
	{ "zsh", zsh_add_command },
};

static char *describe_commands(const struct format *format)
{
	struct buf out = { 0 };

	for (const struct command *const *command = commands; *command; command++) {
		cleanup(option_list_release) struct option_list options = { 0 };

		option_list_fill(&options, (*command)->options);
		if (!(*command)->is_internal)
			format->add_command(&out, *command, &options);
	}
	return buf_take(&out);
}

static int print(const char *text)
{
	if (fputs(text, stdout) < 0 || fflush(stdout) != 0) {
		perror("generate: cannot write the result");
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}

/* A line of "SONAME FUNCTION" for each function that is loaded on first use. */
static int list_libraries(void)
{
	cleanup_buf struct buf out = { 0 };
	size_t count;
	const struct dynlib *const *libraries = dynlib_list(&count);

	for (size_t i = 0; i < count; i++)
		for (const struct dynlib_symbol *symbol = libraries[i]->symbols; symbol->name;
		     symbol++)
			buf_printf(&out, "%s %s\n", libraries[i]->soname, symbol->name);
	return print(buf_str(&out));
}

static int generate(const struct format *format, const char *path)
{
	cleanup_buf struct buf template = { 0 };
	struct error err = { 0 };

	if (file_read(path, MIB, &template, &err) < 0) {
		fprintf(stderr, "generate: %s\n", err.message);
		return EXIT_FAILURE;
	}
	cleanup_free char *entries = describe_commands(format);
	cleanup_free char *versioned =
		str_substitute(buf_str(&template), "@VERSION@", REFAIL_VERSION);
	cleanup_free char *text = str_substitute(versioned, "@COMMANDS@\n", entries);

	return print(text);
}

int main(int argc, char **argv)
{
	if (argc == 2 && str_equal(argv[1], "libraries"))
		return list_libraries();
	array_foreach(format, formats)
		if (argc == 3 && str_equal(argv[1], format->name))
			return generate(format, argv[2]);
	fputs("usage: generate man|bash|zsh TEMPLATE, or generate libraries\n", stderr);
	return EXIT_FAILURE;
}
