#include "runner/cli/experiment_options.h"

#include "runner/cli/command.h"
#include "runner/cli/pool_options.h"

const struct option_spec experiment_option_specs[] = {
	OPTION(LIST, struct experiment_options, hold, 0, "hold", "GLOB",
	       "leave what has this name as it was recorded"),
	OPTION(COUNT, struct experiment_options, tries, 0, "tries", "N",
	       "give up after N replays without the failure (default 20)"),
	OPTION(FLAG, struct experiment_options, loose, 0, "loose", NULL,
	       "count the same cause as a hit, even if its numbers changed"),
	OPTION(FLAG, struct experiment_options, no_namespace, 0, "no-namespace", NULL,
	       "replay in a plain fresh directory"),
	OPTION_INCLUDE(struct experiment_options, pool, pool_option_specs),
	{ 0 },
};

int experiment_exit_code(const struct experiment *experiment)
{
	return experiment->standing == STANDING_INCONCLUSIVE ? EXIT_INCONCLUSIVE : EXIT_NO;
}
