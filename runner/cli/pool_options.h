/* The options that every experiment takes: -j, --time-budget, --via and --allow-write. */
#pragma once

#include "replay/trials/pool.h"
#include "runner/cli/options.h"

/* For OPTION_INCLUDE, over a struct pool_options. */
extern const struct option_spec pool_option_specs[];

/* pool_open, with progress shown on the terminal. */
int pool_open_with_progress(const struct pool_options *options, const char *near,
			    struct replay_pool *ret, struct error *err);
