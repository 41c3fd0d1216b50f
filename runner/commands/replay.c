#include "runner/view/replay.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/inject/rule.h"
#include "capture/keep/program.h"
#include "replay/cases/only.h"
#include "replay/core/forcing.h"
#include "replay/core/out.h"
#include "replay/core/stale_build.h"
#include "runner/cli/build.h"
#include "runner/cli/command.h"
#include "runner/cli/pool_options.h"
#include "runner/cli/progress.h"
#include "runner/cli/regression_options.h"
#include "runner/cli/sandbox_options.h"
#include "runner/cli/terminal.h"
#include "runner/view/causes.h"

#define NO_TIMEOUT_GIVEN (-1)
#define MOST_OUTPUTS_SHOWN 10

struct options {
	struct changes changes; /* those that an option sets by itself */
	struct pool_options pool;
	struct judging_options judging;
	const char *build;
	bool skips_build;
	const char *out;
	const char *expect;
	const char *under;
	const char *only;
	const char *machine;
	struct strv maps;
	struct strv env;
	struct strv unset;

	struct strv inject;
	double timeout;

	bool trace;
	bool shell;
	bool gdb;
	bool echo;
	bool json;
};

#define ROW(type, ...) OPTION(type, struct options, __VA_ARGS__)

static const struct option_spec specs[] = {
	ROW(STRING, out, 'o', "output", "OUT", "replay into OUT (default: a new RUN/replays/N)"),
	ROW(FLAG, changes.current, 0, "current", NULL, "use today's files, not the kept ones"),
	ROW(STRING, build, 0, "build", "CMD", "run CMD here first; it implies --current"),
	ROW(FLAG, skips_build, 0, "no-build", NULL, "do not run the \"build\" of refail.json"),
	ROW(LIST, maps, 0, "map", "OLD=NEW", "use the files of NEW at the recorded path OLD"),
	ROW(STRING, expect, 0, "expect", "reproduced|passed|different", "the verdict that exits 0"),
	ROW(STRING, only, 0, "only", "TEST", "run and judge this test case alone"),
	ROW(LIST, env, 0, "env", "NAME=VALUE", "set a variable"),
	ROW(LIST, unset, 0, "unset", "NAME", "remove a variable"),
	ROW(LIST, changes.accepted, 0, "accept-drift", "WHAT", "count this drift as requested"),
	ROW(STRING, machine, 0, "machine", "here|exact",
	    "restore nothing of the machine, or also its name, clock and pid"),
	ROW(FLAG, changes.strict, 0, "strict", NULL, "demand an equal console too"),
	ROW(SECONDS, timeout, 0, "timeout", "TIME", "end the replay after TIME; 0 never does"),
	ROW(FLAG, changes.no_namespace, 0, "no-namespace", NULL,
	    "use a plain directory, at another path"),
	ROW(FLAG, trace, 0, "trace", NULL, "watch which files the run uses (the default)"),
	ROW(FLAG, changes.unwatched, 0, "no-trace", NULL,
	    "do not watch; any changed file is then drift"),
	ROW(LIST, inject, 0, "inject", "SPEC", "fail CALL[:error=E][:when=N][:path=GLOB]"),
	ROW(FLAG, shell, 0, "shell", NULL, "open a shell where the test would run"),
	ROW(FLAG, gdb, 0, "gdb", NULL, "open gdb on the test there"),
	ROW(STRING, under, 0, "under", "COMMAND",
	    "run the test under valgrind, strace or the like"),
	ROW(FLAG, echo, 'v', "verbose", NULL, "show the console on stderr as it comes"),
	OPTION_INCLUDE(struct options, pool, pool_option_specs),
	ROW(LIST, judging.runner_reports, 0, "runner-report", "FILE",
	    "take a ROOT's failures from the runner, as triage does"),
	OPTION_JSON(struct options),
	{ 0 },
};

static int add_prefix(struct changes *changes, const char *command, struct error *err)
{
	cleanup_strv struct strv words = { 0 };
	cleanup_free char *cwd = path_resolve(".");
	int r = shell_split(command, &words, err);

	if (r < 0)
		return r;
	cleanup_free char *program = words.count > 0 ? program_find_own(words.items[0], cwd) : NULL;

	if (!program || access(program, X_OK) < 0)
		return error_say(err, ENOENT, "--under cannot run '%s': no such command", command);
	str_replace(&words.items[0], take_ptr(program));
	strv_extend(&changes->under, &words);
	return 0;
}

static int add_assignments(struct changes *changes, const struct options *options,
			   struct error *err)
{
	strv_foreach(entry, &options->env) {
		cleanup_free char *name = env_entry_name(entry);

		if (!env_entry_value(entry))
			return error_say(err, EINVAL, "--env takes NAME=VALUE, not '%s'", entry);
		changes_set_env(changes, name, env_entry_value(entry));
	}
	strv_foreach(map, &options->maps) {
		cleanup_free char *old = env_entry_name(map);

		if (!*old || !env_entry_value(map) || !*env_entry_value(map))
			return error_say(err, EINVAL, "--map takes OLD=NEW, not '%s'", map);
		cleanup_free char *from = path_resolve(old);
		cleanup_free char *to = path_resolve(env_entry_value(map));

		changes_map(changes, from, to);
	}
	return 0;
}

static int gather_changes(struct changes *changes, const struct options *options, struct error *err)
{
	strv_foreach(name, &options->unset)
		changes_set_env(changes, name, NULL);

	if (str_equal(options->machine, "here"))
		changes_set_condition(changes, FORCED_HERE, "this machine");
	if (options->timeout >= 0)
		changes_set_timeout(changes, options->timeout);
	if (options->inject.count > 0)
		changes_set_inject(changes, &options->inject);
	int r = inject_check_specs(&options->inject, err);

	if (r == 0)
		r = add_assignments(changes, options, err);
	return r == 0 && options->under ? add_prefix(changes, options->under, err) : r;
}

static int exit_code(const struct replay *replay, const char *expect)
{
	enum verdict expected = VERDICT_REPRODUCED;

	if (replay->verdict == VERDICT_INCONCLUSIVE)
		return EXIT_INCONCLUSIVE;
	if (expect)
		verdict_from_name(expect, &expected);
	if (expected == VERDICT_PASSED)
		return replay->analysis.failed || replay->analysis.skipped ? EXIT_NO : EXIT_YES;
	return replay->verdict == expected ? EXIT_YES : EXIT_NO;
}

static int report(const struct options *options, const struct changes *changes, bool has_built,
		  const struct loaded_record *loaded, const struct replay *replay)
{
	cleanup_output_files struct output_files outputs = { 0 };
	cleanup_free char *stale_build =
		changes->current && !has_built && replay->verdict == VERDICT_REPRODUCED &&
				replay->was_watched
			? stale_build_describe(&loaded->record, &replay->used)
			: NULL;

	if (changes->added_arguments.count > 0)
		output_files_find(&replay->record, &outputs);
	if (options->json) {
		cleanup_json json_t *result = replay_to_json(loaded, replay);

		json_set(result, "outputs", output_files_to_json(&outputs));
		json_set(result, "stale_build", json_text(stale_build));
		terminal_print_json(result);
	} else {
		view_replay(loaded, replay);
		view_output_files(&outputs, MOST_OUTPUTS_SHOWN);
		view_stale_build(stale_build);
	}
	return exit_code(replay, options->expect);
}

/* Returns 1 if it has built. */
static int build_if_wanted(const struct options *options, const struct record *record,
			   struct error *err)
{
	if (options->build || (options->changes.current && !options->skips_build))
		return build_workspace(options->build, record, err);
	return 0;
}

static int isolate_case(const char *test, struct loaded_record *loaded, struct changes *changes,
			struct error *err)
{
	int r = case_isolate(loaded, test, changes, err);

	if (r == CASE_WITHOUT_FILTER)
		terminal_note("all test cases run, since no filter is known for this program; "
			      "\"test_filters\" in refail.json gives one");
	else if (r == CASE_NEEDS_OTHERS)
		terminal_note("all test cases run, since the recorded %s passes by itself", test);
	return r;
}

static int replay_record(const struct options *options, struct changes *changes, const char *path,
			 struct error *err)
{
	cleanup_loaded_record struct loaded_record loaded = { 0 };
	cleanup_replay struct replay replay = { 0 };
	cleanup_free char *out = xstrdup_or_null(options->out);
	enum interactive interactive = options->shell ? INTERACTIVE_SHELL
				       : options->gdb ? INTERACTIVE_DEBUGGER
						      : INTERACTIVE_NONE;

	if (options->pool.via || options->pool.budget > 0 || options->judging.runner_reports.count)
		return error_say(
			err, EINVAL,
			"--via, --time-budget and --runner-report are for a folder of records");
	strv_extend(&changes->allow_write, &options->pool.allow_write);
	int r = sandbox_options_check(&changes->allow_write, changes->no_namespace, err);

	if (r == 0)
		r = loaded_record_open(path, &loaded, err);
	int built = r < 0 ? r : build_if_wanted(options, &loaded.record, err);

	if (built < 0)
		return built;
	interrupt_catch();
	if (options->only && (r = isolate_case(options->only, &loaded, changes, err)) < 0)
		return r;
	if (!out && (r = out_choose(&loaded, &out, err)) < 0)
		return r;
	if (str_equal(options->machine, "exact"))
		forcing_add_all(&loaded.record, changes);
	if (options->shell)
		terminal_note(
			"a shell in the recorded conditions; eval \"$REFAIL_COMMAND\" runs the test");
	r = replay_run(&loaded,
		       &(struct replay_request){ .changes = changes,
						 .out = out,
						 .interactive = interactive,
						 .echo = options->echo || options->under },
		       &replay, err);
	if (r < 0 && !options->out)
		out_abandon(out);
	if (r < 0 || !interactive)
		return r < 0 ? r : report(options, changes, built, &loaded, &replay);
	terminal_note("what was written there is in %s/work", out);
	return EXIT_YES;
}

static int report_causes(const struct options *options, const struct changes *changes,
			 const struct triage *triage, const struct cause_replays *results)
{
	cleanup_json json_t *json = json_pack("{s:[]}", "causes");
	enum verdict expected = VERDICT_REPRODUCED;
	int code = triage->regression->damaged.count > 0 ? EXIT_INCONCLUSIVE : EXIT_YES;

	if (options->expect)
		verdict_from_name(options->expect, &expected);
	vec_foreach(result, results) {
		json_append(json_object_get(json, "causes"), cause_replay_to_json(result));
		if (result->verdict == VERDICT_INCONCLUSIVE)
			code = EXIT_INCONCLUSIVE;
		else if (code == EXIT_YES && result->verdict != expected)
			code = EXIT_NO;
	}
	json_set_count(json, "infrastructure_causes", triage->infrastructure_causes);
	json_set_count(json, "damaged", triage->regression->damaged.count);
	if (options->json)
		terminal_print_json(json);
	else
		view_cause_replays(triage, results, changes_alter_files(changes));
	return code;
}

/* The largest cause's record tells which project the regression belongs to. */
static int build_for_regression(const struct options *options, const struct triage *triage,
				struct error *err)
{
	cleanup_record struct record record = { 0 };

	if (triage->causes.count == triage->infrastructure_causes)
		return 0;
	int r = record_load(triage->causes.items[0].shortest->dir, &record, err);

	return r < 0 ? r : build_if_wanted(options, &record, err);
}

static int replay_regression(const struct options *options, const struct changes *changes,
			     const char *root, struct error *err)
{
	cleanup_regression struct regression regression = { 0 };
	cleanup_triage struct triage triage = { 0 };
	cleanup_pool struct replay_pool pool = { 0 };
	cleanup_cause_replays struct cause_replays results = { 0 };

	if (options->shell || options->gdb || options->echo || options->only ||
	    str_equal(options->machine, "exact"))
		return error_say(
			err, EINVAL,
			"--only, --shell, --gdb, -v and --machine exact take one record; name a cause, as in %s/A",
			root);
	int r = regression_load_judged(root, &options->judging, &regression, err);

	if (r == 0)
		r = triage_build_as_shown(&regression, &triage, err);
	if (r != 0)
		return r;
	int built = build_for_regression(options, &triage, err);

	r = built < 0 ? built : pool_open_with_progress(&options->pool, root, &pool, err);
	if (r < 0)
		return r;
	causes_replay(&pool, &triage, changes, options->out, &results);
	progress_clear();
	vec_foreach(result, &results)
		if (built)
			str_replace(&result->stale_build, NULL);
	return report_causes(options, changes, &triage, &results);
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	const char *path = operands->items[0];
	cleanup_changes struct changes changes = changes_copy(&options->changes);

	if (options->shell + options->gdb + (options->under != NULL) > 1)
		return error_say(err, EINVAL, "give only one of --shell, --gdb and --under");
	if (options->build && options->skips_build)
		return error_say(err, EINVAL, "give only one of --build and --no-build");
	changes.current |= options->build != NULL;
	strv_extend_array(&changes.added_arguments, operands->items + 1);
	int r = gather_changes(&changes, options, err);

	if (r < 0)
		return r;
	return path_is_regression(path) ? replay_regression(options, &changes, path, err)
					: replay_record(options, &changes, path, err);
}

const struct command command_replay = {
	.name = "replay",
	.summary = "run a record again, and say whether the failure came back",
	.operands = "[RUN|ROOT] [-- ARG...]",
	.description =
		"Runs the record in a fresh directory with its conditions restored, and compares\n"
		"the two runs. A record can run any command: replay only those that you trust.\n"
		"ARGs are added to the command. Of a ROOT, it replays one record of each cause,\n"
		"and exits 0 if all have the expected verdict.\n\n"
		"  reproduced    exit 0  the same failure, or a recorded pass that passes\n"
		"  passed        exit 1  a faithful replay of a failure did not fail\n"
		"  different     exit 1  a faithful replay failed in another way\n"
		"  inconclusive  exit 3  it did not reproduce, but the replay proves nothing",
	.example = "refail replay night\n"
		   "refail replay night --current --expect passed\n"
		   "refail replay night -- +vcd\n"
		   "refail replay refail-runs --current --build make -j 4",
	.least_operands = 1,
	.most_operands = 1,
	.shorthand = SHORTHAND_FAILURE,
	.passes_arguments = true,
	.options = specs,
	.defaults = &(const struct options){ .timeout = NO_TIMEOUT_GIVEN },
	.options_size = sizeof(struct options),
	.run = run,
};
