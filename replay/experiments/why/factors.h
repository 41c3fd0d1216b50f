/* The differences between a failing run and a passing one, each of which a replay can undo. */
#pragma once

#include "replay/experiments/search/experiment.h"
#include "replay/experiments/why/counterpart.h"

enum factor_type {
	FACTOR_ENV,
	FACTOR_ARG,
	FACTOR_CONDITION,
	FACTOR_STDIN, /* its contents; what kind of thing it is, is a condition */
	FACTOR_FILE,
	FACTOR_INJECT, /* a rule that the failing run had, and the passing one has not */
};

struct factor {
	enum factor_type type;
	const char *what; /* as the JSON has it: "env", "arg", "limit", "file", "umask", … */
	const char *name;
	/* The two states, for showing. NULL stands for unset or absent. */
	const char *failing;
	const char *passing;

	const char *
		setting; /* the passing value, or the file with the passing contents; may be NULL */
	const char *condition; /* the path of a condition */
	size_t position;       /* of an argument, as in struct word_edit */
	size_t target;
	mode_t mode; /* of the passing file */
};

/* Owns the strings of its items. */
struct factors {
	VEC_OF(struct factor);
};

void factors_collect(struct experiment *experiment, const struct counterpart *counterpart,
		     struct factors *out);
/* Copies the strings, and leaves the factor out if --hold covers it. */
void factors_add(struct factors *factors, const struct experiment *experiment,
		 const struct factor *factor);
/* Adds the changes that make each factor as in the passing run, unless `as_failing` has it. */
void factors_apply(const struct factors *factors, const struct record *failing,
		   const bool *as_failing, json_t *changes);
void factors_release(struct factors *factors);
