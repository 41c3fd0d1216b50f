/* Finds the fewest arguments, variables, lines and bytes that still give a record's failure. */
#pragma once

#include "replay/experiments/minimize/samples.h"
#include "replay/experiments/search/experiment.h"

struct minimize_request {
	struct strv files;
	bool whole_lines;
};

struct minimum {
	struct strv argv;
	struct strv variables;	    /* their names */
	struct strv passes_without; /* arguments of which each, if left out, makes the run pass */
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
