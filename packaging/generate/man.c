#include "base/text.h"
#include "packaging/generate/generate.h"

/* Troff would print these as typographic look-alikes, which cannot be pasted into a shell. */
static const char *const escapes[UINT8_MAX + 1] = {
	['\\'] = "\\e",	 ['-'] = "\\-",	  ['\''] = "\\(aq", ['"'] = "\\(dq",
	['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti",
};

static void add_escaped(struct buf *out, const char *text)
{
	for (const char *at = text; *at; at++) {
		const char *escape = escapes[(unsigned char)*at];

		if (*at == '.' && (at == text || at[-1] == '\n'))
			buf_add_str(out, "\\&");
		if (escape)
			buf_add_str(out, escape);
		else
			buf_add_char(out, *at);
	}
}

static void add_between(struct buf *out, const char *before, const char *text, const char *after)
{
	buf_add_str(out, before);
	add_escaped(out, text);
	buf_add_str(out, after);
}

/* Prose is filled to the reader's width. Indented lines are a table, and stay as they are. */
static void add_description(struct buf *out, const char *description)
{
	cleanup_free char *copy = xstrdup(description);
	const char *line;

	buf_add_str(out, ".PP\n");
	for (char *rest = copy; (line = strsep(&rest, "\n"));) {
		if (*line == ' ')
			add_between(out, ".nf\n", line, "\n.fi\n");
		else if (*line)
			add_between(out, "", line, "\n");
		else
			buf_add_str(out, ".PP\n");
	}
}

static void add_option(struct buf *out, const struct option_spec *option)
{
	buf_add_str(out, ".TP\n");
	if (option->letter)
		buf_printf(out, "\\fB\\-%c\\fR, ", option->letter);
	add_between(out, "\\fB\\-\\-", option->name, "\\fR");
	if (option->argument)
		add_between(out, offer_for_option(option) == OFFER_WORDS ? " " : " \\fI",
			    option->argument, "\\fR");
	add_between(out, "\n", option->help,
		    option->type == OPTION_LIST ? " (repeatable)\n" : "\n");
}

void man_add_command(struct buf *out, const struct command *command,
		     const struct option_list *options)
{
	add_between(out, ".SS \"refail ", command->name, " \\fR[OPTION...]");
	add_between(out, *command->operands ? " " : "", command->operands, "\"\n");
	add_between(out, "\\fI", command->summary, "\\fR\n");
	add_description(out, command->description);
	if (shorthand_has_default(command->shorthand))
		add_between(out, "", shorthand_describe(command->shorthand), "\n");
	vec_foreach(option, options)
		add_option(out, option);
	add_between(out, ".PP\nFor example:\n.RS 2\n.EX\n", command->example, "\n.EE\n.RE\n");
}
