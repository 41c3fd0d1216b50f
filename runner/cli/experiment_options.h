/* The options that `why` and `minimize` share. */
#pragma once

#include "replay/experiments/search/experiment.h"
#include "runner/cli/options.h"

/* For OPTION_INCLUDE, over a struct experiment_options. */
extern const struct option_spec experiment_option_specs[];

/* The exit code for a record that did not reproduce. */
int experiment_exit_code(const struct experiment *experiment);
