/* Finds the fewest test cases, arguments, variables, lines and bytes that still give a record's
 * failure. */
#pragma once

#include "replay/experiments/minimize/samples.h"
#include "replay/experiments/search/experiment.h"

struct minimize_request {
	struct strv files;
	bool whole_lines;
};

struct minimum {
	struct strv argv;
	struct strv passes_without; /* arguments of which each, if left out, makes the run pass */
	struct strv command;	    /* `argv`, with the filter that chooses the test cases */
	struct strv variables;	    /* their names */
	struct strv cases;	    /* the test cases that still run */
	size_t cases_before;	    /* 0 if they cannot be chosen */
	struct samples inputs;
	size_t arguments_before; /* without the program */
	size_t variables_before;
	struct tally confirmation; /* fresh replays of the result */
	char *dir;		   /* the new record; NULL if the failure did not reproduce */
};

#define cleanup_minimum cleanup(minimum_release)

/* Runs the whole experiment, from experiment_begin on. */
int minimize(struct experiment *experiment, const struct minimize_request *request,
	     struct minimum *out, struct error *err);
void minimum_release(struct minimum *minimum);
