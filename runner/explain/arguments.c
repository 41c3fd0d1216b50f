#include "runner/explain/arguments.h"

#include "analyze/reports/history/store.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/experiments/minimize/samples.h"
#include "replay/experiments/why/flake_sources.h"

/* Replays for the rate: more of them where the first did not show the failure. */
#define REPLAYS_AFTER_HIT "20"
#define REPLAYS_AFTER_MISS "50"
/* Below this rate, a search takes thousands of replays. */
#define RARE_RATE 0.2

static void add_option(struct strv *arguments, const char *name, const char *value)
{
	if (value)
		strv_push_owned(arguments, xasprintf("--%s=%s", name, value));
}

static void add_options(struct strv *arguments, const char *name, const struct strv *values)
{
	strv_foreach(value, values)
		add_option(arguments, name, value);
}

static void add_record(const struct investigation *investigation, struct strv *arguments)
{
	strv_push(arguments, investigation->run);
	if (investigation->request->no_namespace)
		strv_push(arguments, "--no-namespace");
	add_options(arguments, "allow-write", &investigation->request->pool.allow_write);
}

const char *plan_replay(const struct investigation *investigation, struct strv *arguments)
{
	add_record(investigation, arguments);
	add_option(arguments, "only", investigation->request->only);
	return NULL;
}

/* What every command takes that replays many times. */
static void add_common(const struct investigation *investigation, struct strv *arguments)
{
	const struct pool_options *pool = &investigation->request->pool;

	add_record(investigation, arguments);
	if (pool->jobs > 0)
		strv_push_owned(arguments, xasprintf("--jobs=%ld", pool->jobs));
	add_option(arguments, "via", pool->via);
}

static const char *need_failure(const struct investigation *investigation)
{
	const json_t *stability = step_result(investigation, STEP_STABILITY);

	if (step_says(investigation, STEP_PIN, "pinned") &&
	    json_get_number(stability, "rate") < RARE_RATE)
		return "it fails too rarely; explain the pinned record";
	return investigation_reproduced(investigation) ? NULL : "the failure must come back first";
}

const char *plan_stability(const struct investigation *investigation, struct strv *arguments)
{
	if (!step_result(investigation, STEP_REPLAY))
		return "the first replay must end first";
	if (investigation->request->only && !investigation_reproduced(investigation))
		return "the case must fail alone; it may need the others, so leave out --only";
	add_common(investigation, arguments);
	add_option(arguments, "replays",
		   investigation_reproduced(investigation) ? REPLAYS_AFTER_HIT
							   : REPLAYS_AFTER_MISS);
	return NULL;
}

/* A failure that faithful replays never show may be a rare flake. */
static bool may_be_flaky(const struct investigation *investigation)
{
	const json_t *stability = step_result(investigation, STEP_STABILITY);
	int64_t hits = json_get_integer(stability, "reproduced");

	if (!step_says(investigation, STEP_REPLAY, "reproduced"))
		return hits > 0 || (stability && step_says(investigation, STEP_REPLAY, "passed"));
	return hits < json_get_integer(stability, "replays");
}

const char *plan_pin(const struct investigation *investigation, struct strv *arguments)
{
	if (pin_is_set(&investigation->loaded->record.pin))
		return "it is pinned already; 'refail show' tells its race";
	if (!step_result(investigation, STEP_STABILITY))
		return "its stability must be known first";
	if (!may_be_flaky(investigation))
		return investigation_reproduced(investigation)
			       ? "only a flaky failure needs pinning"
			       : "a faithful replay must pass or reproduce first";
	add_common(investigation, arguments);
	return NULL;
}

static const char *plan_experiment(const struct investigation *investigation,
				   struct strv *arguments)
{
	add_common(investigation, arguments);
	add_option(arguments, "only", investigation->request->only);
	add_options(arguments, "hold", &investigation->request->hold);
	return need_failure(investigation);
}

const char *plan_why(const struct investigation *investigation, struct strv *arguments)
{
	const char *obstacle = plan_experiment(investigation, arguments);

	add_option(arguments, "passing", investigation->request->passing);
	add_option(arguments, "checkout", investigation->request->checkout);
	/* Pinning has told which chance matters, and varying each source takes hundreds of replays.
	 */
	for (size_t i = 0; step_says(investigation, STEP_PIN, "pinned") && i < flake_source_count;
	     i++)
		add_option(arguments, "hold", flake_sources[i].name);
	return obstacle;
}

const char *plan_why_beside_pass(const struct investigation *investigation, struct strv *arguments)
{
	if (investigation->request->passing || !investigation->passes.same_test ||
	    may_be_flaky(investigation))
		return "there is no other pass to compare with";
	const char *obstacle = plan_experiment(investigation, arguments);

	add_option(arguments, "passing", investigation->passes.same_test);
	return obstacle;
}

/* What a program of the system is given, such as a script or a compiled design, is the test itself.
 */
static void add_inputs(const struct record *record, struct strv *arguments)
{
	const struct entry *program = manifest_find(&record->manifest, record->program.path ?: "");

	if (record->input.was_read && record->input.size > 0 && record->input.size <= SAMPLE_LIMIT)
		add_option(arguments, "file", "-");
	for (size_t i = 1; program && !program->system && i < record->argv.count; i++) {
		cleanup_free char *joined = path_join(record->cwd, record->argv.items[i]);
		cleanup_free char *path = path_normalize(joined);
		const struct entry *entry = manifest_find(&record->manifest, path);

		if (entry && entry_is_kept_file(entry) && !(entry->mode & S_IXUSR) &&
		    entry->size <= SAMPLE_LIMIT)
			add_option(arguments, "file", record->argv.items[i]);
	}
}

const char *plan_minimize(const struct investigation *investigation, struct strv *arguments)
{
	const char *obstacle = plan_experiment(investigation, arguments);

	/* The pinned record needs one replay for each cut, where a flaky one needs many. */
	if (step_says(investigation, STEP_PIN, "pinned")) {
		const char *pinned =
			json_get_string(step_result(investigation, STEP_PIN), "record");

		str_replace(&arguments->items[0], path_for_display(pinned));
		obstacle = NULL;
	}
	add_options(arguments, "file", &investigation->request->files);
	if (investigation->request->files.count == 0)
		add_inputs(&investigation->loaded->record, arguments);
	return obstacle;
}

const char *plan_bisect(const struct investigation *investigation, struct strv *arguments)
{
	const struct explain_request *request = investigation->request;
	const char *good = request->good;

	/* A flaky test passes at bad commits too. */
	if (!good && !may_be_flaky(investigation))
		good = investigation->passes.last_good_commit;
	if (!good && !file_exists(history_path(NULL)))
		return "give --good REV, a commit without the failure, and --build CMD";
	add_common(investigation, arguments);
	add_option(arguments, "only", request->only);
	add_option(arguments, "good", good);
	add_option(arguments, "build", request->build);
	add_option(arguments, "repo", request->checkout);
	return need_failure(investigation);
}

const char *plan_localize(const struct investigation *investigation, struct strv *arguments)
{
	add_common(investigation, arguments);
	strv_extend(arguments, &investigation->passes.dirs);
	if (investigation->request->passing)
		strv_push_unique(arguments, investigation->request->passing);
	return need_failure(investigation);
}
