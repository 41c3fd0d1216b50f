#include "runner/cli/pool_options.h"

#include "runner/cli/progress.h"
#include "runner/cli/sandbox_options.h"

const struct option_spec pool_option_specs[] = {
	OPTION(COUNT, struct pool_options, jobs, 'j', "jobs", "N",
	       "run N replays at a time (default 1)"),
	OPTION(SECONDS, struct pool_options, budget, 0, "time-budget", "TIME",
	       "stop after TIME, with the best answer so far"),
	OPTION(STRING, struct pool_options, via, 0, "via", "LAUNCHER",
	       "run each replay behind a prefix, such as 'srun'"),
	OPTION_ALLOW_WRITE(struct pool_options, allow_write),
	{ 0 },
};

static void show(size_t done, size_t total, const char *activity)
{
	progress_show(done, total, "%s", activity ? activity : "");
}

int pool_open_with_progress(const struct pool_options *options, const char *near,
			    struct replay_pool *ret, struct error *err)
{
	struct pool_options shown = *options;

	int r = sandbox_options_check(&options->allow_write, false, err);

	shown.progress = show;
	return r < 0 ? r : pool_open(&shown, near, ret, err);
}
