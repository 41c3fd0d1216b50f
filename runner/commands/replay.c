#include "runner/view/replay.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/inject/rule.h"
#include "capture/keep/program.h"
#include "replay/core/forcing.h"
#include "replay/core/out.h"
#include "runner/cli/command.h"
#include "runner/cli/sandbox_options.h"
#include "runner/cli/terminal.h"

#define NO_TIMEOUT_GIVEN (-1)

struct options {
	struct changes changes; /* those that an option sets by itself */
	const char *out;
	const char *expect;
	const char *under;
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
	ROW(LIST, maps, 0, "map", "OLD=NEW", "use the files of NEW at the recorded path OLD"),
	ROW(STRING, expect, 0, "expect", "reproduced|passed|different", "the verdict that exits 0"),
	ROW(LIST, env, 0, "env", "NAME=VALUE", "set a variable"),
	ROW(LIST, unset, 0, "unset", "NAME", "remove a variable"),
	ROW(LIST, changes.accepted, 0, "accept-drift", "WHAT", "count this drift as requested"),
	ROW(STRING, machine, 0, "machine", "here|exact",
	    "restore nothing of the machine, or also its name, clock and pid"),
	ROW(FLAG, changes.strict, 0, "strict", NULL, "demand an equal console too"),
	ROW(SECONDS, timeout, 0, "timeout", "TIME", "end the replay after TIME; 0 never does"),
	ROW(FLAG, changes.no_namespace, 0, "no-namespace", NULL,
	    "use a plain directory, at another path"),
	OPTION_ALLOW_WRITE(struct options, changes.allow_write),
	ROW(FLAG, trace, 0, "trace", NULL, "watch which files the run uses (the default)"),
	ROW(FLAG, changes.unwatched, 0, "no-trace", NULL,
	    "do not watch; any changed file is then drift"),
	ROW(LIST, inject, 0, "inject", "SPEC", "fail CALL[:error=E][:when=N][:path=GLOB]"),
	ROW(FLAG, shell, 0, "shell", NULL, "open a shell where the test would run"),
	ROW(FLAG, gdb, 0, "gdb", NULL, "open gdb on the test there"),
	ROW(STRING, under, 0, "under", "COMMAND",
	    "run the test under valgrind, strace or the like"),
	ROW(FLAG, echo, 'v', "verbose", NULL, "show the console on stderr as it comes"),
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

	if (options->timeout >= 0)
		changes_set_timeout(changes, options->timeout);
	if (options->inject.count > 0)
		changes_set_inject(changes, &options->inject);
	int r = inject_check_specs(&options->inject, err);

	if (r == 0)
		r = sandbox_options_check(&changes->allow_write, changes->no_namespace, err);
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

static int report(const struct options *options, const struct loaded_record *loaded,
		  const struct replay *replay)
{
	if (options->json) {
		cleanup_json json_t *result = replay_to_json(loaded, replay);

		terminal_print_json(result);
	} else {
		view_replay(loaded, replay);
	}
	return exit_code(replay, options->expect);
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup_changes struct changes changes = changes_copy(&options->changes);
	cleanup_loaded_record struct loaded_record loaded = { 0 };
	cleanup_replay struct replay replay = { 0 };
	cleanup_free char *out = xstrdup_or_null(options->out);
	enum interactive interactive = options->shell ? INTERACTIVE_SHELL
				       : options->gdb ? INTERACTIVE_DEBUGGER
						      : INTERACTIVE_NONE;

	if (options->shell + options->gdb + (options->under != NULL) > 1)
		return error_say(err, EINVAL, "give only one of --shell, --gdb and --under");
	interrupt_catch();
	int r = gather_changes(&changes, options, err);

	if (r == 0)
		r = loaded_record_open(operands->items[0], &loaded, err);
	if (r == 0 && !out)
		r = out_choose(&loaded, &out, err);
	if (r < 0)
		return r;
	if (str_equal(options->machine, "here"))
		changes_set_condition(&changes, FORCED_HERE, "this machine");
	else if (options->machine)
		forcing_add_all(&loaded.record, &changes);
	if (options->shell)
		terminal_note(
			"a shell in the recorded conditions; eval \"$REFAIL_COMMAND\" runs the test");
	r = replay_run(&loaded,
		       &(struct replay_request){ .changes = &changes,
						 .out = out,

						 .interactive = interactive,
						 .echo = options->echo || options->under },
		       &replay, err);
	if (r < 0 && !options->out)
		out_abandon(out);
	if (r < 0 || !interactive)
		return r < 0 ? r : report(options, &loaded, &replay);
	terminal_note("what was written there is in %s/work", out);
	return EXIT_YES;
}

const struct command command_replay = {
	.name = "replay",
	.summary = "run a record again, and say whether the failure came back",
	.operands = "[RUN]",
	.description =
		"Runs the record in a fresh directory with its conditions restored, and compares\n"
		"the two runs. A record can run any command: replay only those that you trust.\n\n"
		"  reproduced    exit 0  the same failure, or a recorded pass that passes\n"
		"  passed        exit 1  a faithful replay of a failure did not fail\n"
		"  different     exit 1  a faithful replay failed in another way\n"
		"  inconclusive  exit 3  it did not reproduce, but the replay proves nothing",
	.example = "refail replay night\n"
		   "refail replay night --current --expect passed",
	.least_operands = 1,
	.most_operands = 1,
	.shorthand = SHORTHAND_FAILURE,
	.options = specs,
	.defaults = &(const struct options){ .timeout = NO_TIMEOUT_GIVEN },
	.options_size = sizeof(struct options),
	.run = run,
};
