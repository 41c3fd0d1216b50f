#include "base/file.h"
#include "base/path.h"
#include "runner/cli/command.h"
#include "runner/cli/pool_options.h"
#include "runner/cli/progress.h"
#include "runner/cli/terminal.h"
#include "runner/view/sweep.h"

struct inject_options {
	const char *calls;
	const char *root;
	double timeout;
	bool no_namespace;
	struct pool_options pool;
	bool json;
};

static const struct option_spec option_specs[] = {
	OPTION(STRING, struct inject_options, calls, 0, "calls", "LIST",
	       "the calls to fail, between commas (default: allocations and common I/O)"),
	OPTION(STRING, struct inject_options, root, 'o', "output", "ROOT",
	       "where the records of bugs go (default: RUN/faults)"),
	OPTION(SECONDS, struct inject_options, timeout, 0, "timeout", "TIME",
	       "a trial that takes longer has hung (default: 10 times the run, at least 5s)"),
	OPTION(FLAG, struct inject_options, no_namespace, 0, "no-namespace", NULL,
	       "replay in a plain fresh directory"),
	OPTION_INCLUDE(struct inject_options, pool, pool_option_specs),
	OPTION_JSON(struct inject_options),
	{ 0 },
};

static char *choose_root(const char *wanted, const char *run)
{
	if (wanted)
		return xstrdup(wanted);
	if (file_is_directory(run) && access(run, W_OK) == 0)
		return path_join(run, "faults");
	return xstrdup("refail-faults");
}

static int exit_code(const struct sweep *sweep)
{
	if (sweep->bugs.count > 0)
		return EXIT_NO;
	bool all_tried = sweep->tried == sweep->probes.count;

	return all_tried && sweep->counts[REACTION_HANDLED] > 0 ? EXIT_YES : EXIT_INCONCLUSIVE;
}

static int sweep_and_print(const struct sweep_plan *plan, const struct inject_options *options,
			   struct error *err)
{
	cleanup_sweep struct sweep sweep = { 0 };
	cleanup_pool struct replay_pool pool = { 0 };
	int r = pool_open_with_progress(&options->pool, plan->loaded->path, &pool, err);

	if (r == 0)
		r = sweep_run(plan, &pool, &sweep, err);
	progress_clear();
	if (r < 0)
		return r;
	strv_foreach(warning, &sweep.warnings)
		terminal_warn("%s", warning);
	if (options->json) {
		cleanup_json json_t *result = sweep_to_json(plan, &sweep);

		terminal_print_json(result);
	} else {
		view_sweep(&sweep);
	}
	return exit_code(&sweep);
}

static int run(const void *opaque, const struct strv *operands, struct error *err)
{
	const struct inject_options *options = opaque;
	cleanup_loaded_record struct loaded_record loaded = { 0 };
	cleanup_free char *root = choose_root(options->root, operands->items[0]);
	struct sweep_plan plan = { .loaded = &loaded,
				   .root = root,
				   .timeout = options->timeout,
				   .no_namespace = options->no_namespace };
	int r = sweep_plan_calls(&plan, options->calls, err);

	if (r == 0 && file_exists(root) && !file_is_directory(root))
		r = error_say(err, ENOTDIR, "%s is not a folder; choose another with -o", root);
	if (r == 0)
		r = loaded_record_open(operands->items[0], &loaded, err);
	if (r == 0)
		r = sweep_and_print(&plan, options, err);
	strv_release(&plan.calls);
	return r;
}

const struct command command_inject = {
	.name = "inject",
	.summary = "fail each call of a passing run in turn, and record the bugs",
	.operands = "[RUN]",
	.description =
		"Replays RUN once for each distinct call path of the chosen calls, and makes that\n"
		"one call fail. Going on, or exiting with an error, counts as handled. Crashes,\n"
		"leaks and hangs are grouped by cause, and each becomes a record that replays.\n"
		"A call in LIST may carry :error=E and :path=GLOB.\n"
		"\n"
		"Exits 0 if every fault was handled, 1 if a bug was found, and 3 if RUN does not\n"
		"pass again or the sweep was stopped first.",
	.example = "refail record -o passed -- ./loader settings.conf\n"
		   "refail inject passed --calls malloc,write:error=ENOSPC -j 4",
	.least_operands = 1,
	.most_operands = 1,
	.shorthand = SHORTHAND_PASS,
	.options = option_specs,
	.defaults = &(struct inject_options){ .calls = SWEEP_DEFAULT_CALLS },
	.options_size = sizeof(struct inject_options),
	.run = run,
};
