#include "replay/cases/only.h"
#include "runner/cli/command.h"
#include "runner/cli/experiment_options.h"
#include "runner/cli/pool_options.h"
#include "runner/cli/terminal.h"
#include "runner/view/diagnosis.h"

struct options {
	const char *passing;
	const char *checkout;
	const char *only;
	struct experiment_options experiment;
	bool json;
};

static const struct option_spec option_specs[] = {
	OPTION(STRING, struct options, passing, 0, "passing", "RUN",
	       "compare with this record, not with your shell"),
	OPTION(STRING, struct options, checkout, 0, "checkout", "DIR",
	       "today's files are in DIR, not in the recorded workspace"),
	OPTION(STRING, struct options, only, 0, "only", "TEST",
	       "follow this test case, of several that failed"),
	OPTION(STRING, struct options, experiment.out, 'o', "output", "OUT",
	       "where a more reliable record goes (default: RUN/replays/N)"),
	OPTION_INCLUDE(struct options, experiment, experiment_option_specs),
	OPTION_JSON(struct options),
	{ 0 },
};

static int report(const struct options *options, const struct experiment *experiment,
		  const struct diagnosis *diagnosis)
{
	if (options->json) {
		cleanup_json json_t *json =
			diagnosis_to_json(experiment, diagnosis, options->passing);

		terminal_print_json(json);
	} else {
		view_diagnosis(experiment, diagnosis, options->passing);
	}
	if (diagnosis_count_causes(diagnosis) > 0)
		return EXIT_YES;
	return experiment->cut_short ? EXIT_INCONCLUSIVE : experiment_exit_code(experiment);
}

static int run(const void *values, const struct strv *operands, struct error *err)
{
	const struct options *options = values;
	cleanup_loaded_record struct loaded_record loaded = { 0 };
	cleanup_counterpart struct counterpart counterpart = { 0 };
	cleanup_pool struct replay_pool pool = { 0 };
	cleanup_experiment struct experiment experiment = { .pool = &pool,
							    .loaded = &loaded,
							    .options = &options->experiment };
	cleanup_diagnosis struct diagnosis diagnosis = { 0 };

	if (options->passing && options->checkout)
		return error_say(err, EINVAL, "give --passing or --checkout, not both");
	int r = loaded_record_open(operands->items[0], &loaded, err);

	if (r == 0 && options->only)
		r = case_follow(&loaded, options->only, err);
	if (r == 0 && options->passing)
		r = counterpart_of_record(&loaded.record, options->passing, &counterpart, err);
	else if (r == 0)
		r = counterpart_of_shell(&loaded.record, options->checkout, &counterpart, err);
	if (r == 0)
		r = pool_open_with_progress(&options->experiment.pool, loaded.record.dir, &pool,
					    err);
	if (r == 0)
		r = why_diagnose(&experiment, &counterpart, &diagnosis, err);
	return r < 0 ? r : report(options, &experiment, &diagnosis);
}

const struct command command_why = {
	.name = "why",
	.summary = "find the conditions that a failure needs",
	.operands = "[RUN]",
	.description =
		"Compares RUN with your shell and today's files, or with a passing record, and\n"
		"replays mixtures of the two until the fewest differences that bring the failure\n"
		"are left. For a flaky record it also varies the sources of chance, and writes\n"
		"the record that fails most reliably.\n"
		"Exit 0 a cause was found, 1 none was or RUN does not reproduce, 3 inconclusive.",
	.example = "refail why run\n"
		   "refail why tonight/fifo --passing yesterday/fifo -j 8 --time-budget 10m",
	.least_operands = 1,
	.most_operands = 1,
	.shorthand = SHORTHAND_FAILURE,
	.options = option_specs,
	.options_size = sizeof(struct options),
	.run = run,
};
