/* Command-line options as tables, which drive parsing, --help, the man page and completion. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

/* What the member of the command's options struct is. */
enum option_type {
	OPTION_FLAG,	/* bool */
	OPTION_STRING,	/* const char * */
	OPTION_LIST,	/* struct strv; the option may be repeated */
	OPTION_COUNT,	/* long, at least 1 */
	OPTION_SECONDS, /* double */
	OPTION_SIZE,	/* uint64_t */
	OPTION_GROUP,	/* a struct that several commands share, described by `group` */
};

/* A table ends with a zeroed row. */
struct option_spec {
	const char *name;
	const char *argument; /* its name in the help; "a|b|c" also limits it to those words */
	const char *help;
	const struct option_spec *group;
	size_t offset;
	enum option_type type;
	char letter;
};

#define OPTION(type_, options, member, letter_, name_, argument_, help_)                           \
	{                                                                                          \
		.type = OPTION_##type_, .offset = offsetof(options, member), .letter = (letter_),  \
		.name = (name_), .argument = (argument_), .help = (help_)                          \
	}
#define OPTION_INCLUDE(options, member, table)                                                     \
	{                                                                                          \
		.type = OPTION_GROUP, .offset = offsetof(options, member), .group = (table)        \
	}
#define OPTION_JSON(options)                                                                       \
	OPTION(FLAG, options, json, 0, "json", NULL, "print the result as JSON")

/* A table with its groups spread out, and every offset counted from the outermost struct. */
struct option_list {
	VEC_OF(struct option_spec);
};

void option_list_fill(struct option_list *list, const struct option_spec *table);
void option_list_release(struct option_list *list);

struct parsed_options {
	void *values; /* the command's options struct */
	struct strv operands;
	size_t after_dashes; /* how many of them followed "--" */
	bool help;
};

/* With `stop_at_operand`, all that follows the first operand is an operand too. */
int options_parse(const struct option_list *list, char **arguments, bool stop_at_operand,
		  struct parsed_options *parsed, struct error *err);
void options_release(const struct option_list *list, struct parsed_options *parsed);
