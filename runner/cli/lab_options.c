#include "runner/cli/lab_options.h"

#include "runner/cli/progress.h"

const struct option_spec lab_option_specs[] = {
	OPTION(COUNT, struct lab_options, jobs, 'j', "jobs", "N",
	       "run N replays at a time (default 1)"),
	OPTION(SECONDS, struct lab_options, budget, 0, "time-budget", "TIME",
	       "stop after TIME, with the best answer so far"),
	OPTION(STRING, struct lab_options, via, 0, "via", "LAUNCHER",
	       "run each replay behind a prefix, such as 'srun'"),
	{ 0 },
};

static void show(size_t done, size_t total, const char *activity)
{
	progress_show(done, total, "%s", activity ? activity : "");
}

int lab_open_with_progress(const struct lab_options *options, const char *near, struct lab *ret,
			   struct error *err)
{
	struct lab_options shown = *options;

	shown.progress = show;
	return lab_open(&shown, near, ret, err);
}
