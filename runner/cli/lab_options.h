/* The options that every experiment takes: -j, --time-budget and --via. */
#pragma once

#include "replay/trials/lab.h"
#include "runner/cli/options.h"

/* For OPTION_INCLUDE, over a struct lab_options. */
extern const struct option_spec lab_option_specs[];

/* lab_open, with progress shown on the terminal. */
int lab_open_with_progress(const struct lab_options *options, const char *near, struct lab *ret,
			   struct error *err);
