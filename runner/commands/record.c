#include "analyze/compare/run/analysis.h"
#include "analyze/logs/rules/rules.h"
#include "analyze/reports/regression/regression.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/inject/rule.h"
#include "capture/record/settings.h"
#include "runner/cli/command.h"
#include "runner/recording/recorder.h"
#include "runner/recording/runners.h"

struct options {
	const char *out;
	const char *root;
	const char *name;
	const char *keep;
	const char *config;
	const char *ctest_path;
	const char *ctest_rules;
	struct strv workspaces;
	struct strv labels;
	struct strv limits;
	struct strv plain_variables;
	struct strv secret_variables;
	struct settings settings;
};

#define ROW(type, ...) OPTION(type, struct options, __VA_ARGS__)

static const struct option_spec specs[] = {
	ROW(STRING, out, 'o', "output", "DIR", "write the record to DIR"),
	ROW(STRING, root, 0, "in", "ROOT", "or to a new folder in ROOT (default refail-runs)"),
	ROW(STRING, name, 0, "name", "NAME", "the test's name (default: from its runner)"),
	ROW(LIST, labels, 0, "label", "KEY=VALUE", "a fact to group by, such as config=debug"),
	ROW(SECONDS, settings.timeout, 0, "timeout", "TIME",
	    "take stacks and end the whole process tree"),
	ROW(LIST, limits, 0, "limit", "RESOURCE=VALUE", "set a soft limit, such as nofile=256"),
	ROW(LIST, settings.logs, 0, "log", "GLOB", "log files of the test, read like its console"),
	ROW(LIST, settings.inputs, 0, "input", "PATH",
	    "a file or folder to keep, whatever its size"),
	ROW(LIST, settings.excludes, 0, "exclude", "GLOB", "files or folders never to keep"),
	ROW(LIST, workspaces, 0, "workspace", "DIR", "the project's top (default: its repository)"),
	ROW(STRING, config, 0, "config", "FILE", "the project's rules (default: refail.json)"),
	ROW(STRING, keep, 0, "keep", "failed|always|never", "when to keep files (default failed)"),
	ROW(SIZE, settings.budget, 0, "budget", "SIZE",
	    "for one record's data files (default 64M)"),
	ROW(SIZE, settings.quota, 0, "quota", "SIZE",
	    "for all kept files of the root (default 4G)"),
	ROW(FLAG, settings.trace, 0, "trace", NULL, "learn every file that the run uses"),
	ROW(LIST, settings.inject, 0, "inject", "SPEC", "fail CALL[:error=E][:when=N][:path=GLOB]"),
	ROW(LIST, settings.pass_patterns, 0, "pass-pattern", "REGEX",
	    "a run without such a line failed"),
	ROW(LIST, settings.fail_patterns, 0, "fail-pattern", "REGEX",
	    "a run with such a line failed"),
	ROW(LIST, settings.ignore_patterns, 0, "ignore-pattern", "REGEX",
	    "such a line means nothing"),
	ROW(LIST, settings.infra_patterns, 0, "infra-pattern", "REGEX",
	    "such a line blames the machine"),
	ROW(LIST, settings.stop_patterns, 0, "stop-pattern", "REGEX",
	    "end the run after such a line"),
	ROW(LIST, secret_variables, 0, "secret", "NAME", "withhold this variable's value"),
	ROW(LIST, plain_variables, 0, "keep-env", "NAME",
	    "record this one, though it looks secret"),
	ROW(STRING, ctest_path, 0, "ctest-path", "PATH", "find and start COMMAND as CTest does"),
	ROW(STRING, ctest_rules, 0, "ctest-rules", "STEM",
	    "judge by the CTest properties in the files STEM.*"),
	{ 0 },
};

static int check(const struct options *options, struct error *err)
{
	if (options->out && options->root)
		return error_say(err, EINVAL,
				 "-o and --in both say where the record goes; give one");
	strv_foreach(label, &options->labels)
		if (!env_entry_value(label) || label[0] == '=')
			return error_say(err, EINVAL, "--label takes KEY=VALUE, not '%s'", label);
	int r = inject_check_specs(&options->settings.inject, err);

	return r < 0 ? r : analysis_check_patterns(&options->settings, err);
}

static int add_places(const struct options *options, struct settings *settings, struct error *err)
{
	cleanup_rules struct rules rules = { 0 };

	strv_foreach(folder, &options->workspaces) {
		if (!file_is_directory(folder))
			return error_say(err, ENOTDIR, "--workspace takes a folder, and %s is none",
					 folder);
		strv_push_owned(&settings->projects, path_resolve(folder));
	}
	if (!options->config)
		return 0;
	settings->config = path_resolve(options->config);
	return config_load(&rules, options->config, err);
}

/* NULL for a test without such a rule. */
static char *read_ctest_rule(const char *stem, const char *kind)
{
	cleanup_free char *path = xasprintf("%s.%s", stem, kind);
	cleanup_buf struct buf text = { 0 };

	return file_read(path, MIB, &text, NULL) == 0 && text.length ? buf_take(&text) : NULL;
}

static void add_ctest_label(const char *stem, const char *name, struct strv *labels)
{
	cleanup_free char *value = read_ctest_rule(stem, name);

	if (value)
		env_set(labels, name, value);
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup(settings_release) struct settings settings = { 0 };
	cleanup_strv struct strv argv = { 0 };
	cleanup_strv struct strv labels = { 0 };
	int r = check(options, err);

	strv_extend(&labels, &options->labels);
	settings_copy(&settings, &options->settings);
	if (r == 0)
		r = add_places(options, &settings, err);
	if (r < 0)
		return r;
	strv_extend(&argv, operands);
	if (options->ctest_path)
		str_replace(&argv.items[0], ctest_find_program(argv.items[0], options->ctest_path));
	/* A program that cannot be started is recorded, and so reported, as ever. */
	if (!options->out && runner_lists_tests(&argv))
		execvp(argv.items[0], argv.items);
	if (options->ctest_rules) {
		settings.ctest_pass = read_ctest_rule(options->ctest_rules, "pass");
		settings.ctest_fail = read_ctest_rule(options->ctest_rules, "fail");
		add_ctest_label(options->ctest_rules, LABEL_XFAIL, &labels);
		add_ctest_label(options->ctest_rules, LABEL_SKIP_STATUS, &labels);
	}
	settings.keep = keep_policy_from_name(options->keep);
	return recorder_run(
		&(struct recording){ .argv = &argv,
				     .out = options->out,
				     .root = options->root ? options->root : default_root(),
				     .name = options->name,
				     .labels = &labels,
				     .limits = &options->limits,
				     .plain_variables = &options->plain_variables,
				     .secret_variables = &options->secret_variables,
				     .settings = &settings,
				     .is_under_ctest = options->ctest_path != NULL },
		err);
}

const struct command command_record = {
	.name = "record",
	.summary = "run a test and record what made it that run",
	.operands = "[--] COMMAND [ARGUMENT...]",
	.description =
		"Runs COMMAND and records its arguments, environment, limits, directory, program,\n"
		"input and console. After a failure it also keeps the files that a replay needs.\n"
		"REFAIL_DIR sets the default ROOT.\n\n"
		"It ends as COMMAND did, by the same signal if need be. Otherwise it exits 124\n"
		"after a timeout, 125 for wrong usage, 126 if COMMAND cannot run, and 127 if\n"
		"there is no such command.",
	.example = "refail record -o night -- vvp sim.vvp +CYCLES=200\n"
		   "refail record --in runs --label config=asan --timeout 10m -- ./unit_test",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.options = specs,
	.defaults = &(const struct options){ .settings = { .budget = DEFAULT_BUDGET,
							   .quota = DEFAULT_QUOTA } },
	.options_size = sizeof(struct options),
	.wraps_command = true,
	.run = run,
};
