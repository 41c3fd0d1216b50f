/*
 * Writes the man page and the completion scripts from the tables of commands and options. Each is a
 * template in packaging/, whose line @COMMANDS@ is replaced by one entry for every command.
 */
#pragma once

#include "base/buf.h"
#include "runner/cli/command.h"

void man_add_command(struct buf *out, const struct command *command,
		     const struct option_list *options);
void bash_add_command(struct buf *out, const struct command *command,
		      const struct option_list *options);
void zsh_add_command(struct buf *out, const struct command *command,
		     const struct option_list *options);

/* What a shell can offer for a value. */
enum offer {
	OFFER_NOTHING,
	OFFER_WORDS,
	OFFER_FILES,
	OFFER_FOLDERS,
	OFFER_PROGRAMS,
};

enum offer offer_for_option(const struct option_spec *option);
/* The words of a usage that starts with "add|list", between blanks. NULL if it names no words. */
char *offer_words(const char *usage);
