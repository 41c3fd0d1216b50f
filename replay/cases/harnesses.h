/* How each test framework is told to run some of its test cases, and to list them. */
#pragma once

#include "base/strv.h"

struct harness {
	const char *name;	 /* as its findings have it */
	const char *mark;	 /* text in a program that is built with it */
	const char *commands[4]; /* or the names of its own command, */
	const char *verb;	 /* with this argument, if any */

	/* The filter: arguments with "{}" for the names. Without a separator they are repeated. */
	const char *filter[3];
	const char *separator;
	const char *flag;	 /* stands once before them */
	const char *escaped;	 /* characters of a name that take a backslash */
	const char *replaced[4]; /* options that the filter replaces; "=" or a blank ends each */
	bool after_dashes;	 /* the command passes on only what follows "--" */
	/* Optional: how the filter spells one name. */
	char *(*spell)(const char *name);
	/* Optional, in place of `filter`: for a harness that can only be told what to leave out. */
	void (*deselect)(const struct strv *listed, const struct strv *names, struct strv *words);

	/* These reach the harness through a script or a runner too. */
	const char *filter_variable;
	const char *options_variable;

	const char *list[4]; /* the arguments that make it list its cases */
	void (*read_list)(const struct strv *lines, struct strv *listed);
	char *(*name_of)(const char *listed); /* optional: where its log names a case otherwise */
};

/* It ends with a zeroed row. */
extern const struct harness harnesses[];

/* For a list that has one name on each line. */
void harness_read_plain_list(const struct strv *lines, struct strv *listed);
