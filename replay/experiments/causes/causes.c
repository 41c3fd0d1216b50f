#include "replay/experiments/causes/causes.h"

#include "base/path.h"
#include "base/text.h"
#include "replay/core/out.h"
#include "replay/core/plan.h"
#include "replay/core/stale_build.h"
#include "replay/core/used.h"

/* One record, and its one replay. */
struct rerun {
	const char *path;
	struct loaded_record loaded;
	char *out;
	char *trouble; /* why it was not tried */
	const struct trial *trial;
};

struct reruns {
	VEC_OF(struct rerun);
};

static struct rerun *find_rerun(const struct reruns *reruns, const struct cause *cause)
{
	vec_foreach(rerun, reruns)
		if (str_equal(rerun->path, run_path(cause->shortest)))
			return rerun;
	return NULL;
}

static void add_rerun(struct reruns *reruns, const struct cause *cause, const char *out)
{
	struct rerun *rerun = vec_push(reruns, (struct rerun){ .path = run_path(cause->shortest) });
	struct error trouble;
	int r = loaded_record_open(rerun->path, &rerun->loaded, &trouble);

	if (r == 0 && out)
		rerun->out = path_join(out, cause->id);
	else if (r == 0)
		r = out_choose(&rerun->loaded, &rerun->out, &trouble);
	if (r < 0)
		rerun->trouble = xstrdup(trouble.message);
}

static double longest_pass(const struct regression *regression)
{
	double longest = 0;

	vec_foreach(run, &regression->runs)
		if (run->status == RUN_PASSED)
			longest = MAX_OF(longest, run->duration);
	return longest;
}

/* A test that failed early runs to its end once it is fixed, as those that passed did. */
static struct trial trial_for(const struct rerun *rerun, const struct changes *changes,
			      double pass_seconds)
{
	const struct record *night = &rerun->loaded.record;
	struct trial trial = { .loaded = &rerun->loaded,
			       .changes = changes_copy(changes),
			       .out = rerun->out };

	if (changes_alter_files(changes) && plan_guesses_timeout(night, changes) &&
	    pass_seconds > night->duration)
		changes_set_timeout(&trial.changes, plan_patience(pass_seconds));
	return trial;
}

/* The runner may expect a failure of this test, or have its own status for a skip. */
static void follow_runner(const struct record *replayed, struct cause_replay *result)
{
	bool failed = json_get_bool(json_object_get(result->report, "replayed"), "failed");
	enum run_status own = failed ? RUN_FAILED : RUN_PASSED;
	enum run_status status =
		run_status_by_labels(own, &replayed->outcome, &result->cause->shortest->labels);

	if (status == own || result->verdict == VERDICT_REPRODUCED ||
	    result->verdict == VERDICT_INCONCLUSIVE)
		return;
	if (status == RUN_XFAILED) {
		result->verdict = VERDICT_PASSED;
		str_replace(&result->reason, xstrdup("it failed as expected"));
	} else if (status == RUN_SKIPPED) {
		result->verdict = VERDICT_INCONCLUSIVE;
		str_replace(&result->reason, xstrdup("the test was skipped"));
	} else {
		result->verdict = VERDICT_DIFFERENT;
		str_replace(&result->reason, xstrdup("it " TITLE_UNEXPECTED_PASS));
	}
}

static void examine_folder(const struct rerun *rerun, struct cause_replay *result)
{
	const struct changes *changes = &rerun->trial->changes;
	cleanup_record struct record replayed = { 0 };
	cleanup(manifest_release) struct manifest used = { 0 };

	if (record_load(result->out, &replayed, NULL) < 0)
		return;
	follow_runner(&replayed, result);
	if (changes->added_arguments.count > 0)
		output_files_find(&replayed, &result->outputs);
	if (changes->current && result->verdict == VERDICT_REPRODUCED &&
	    used_read(&replayed, &used))
		result->stale_build = stale_build_describe(&rerun->loaded.record, &used);
}

/* A run with several failures may have lost this one and kept another. */
static void take_own_fate(const struct trial *trial, struct cause_replay *result)
{
	const json_t *fates = json_object_get(trial->report, "failures");
	const struct run_failure *failure = result->cause->failure;

	for (size_t i = 0; json_array_size(fates) > 1 && i < json_array_size(fates); i++) {
		const json_t *fate = json_array_get(fates, i);
		const char *verdict = json_get_string(fate, "verdict");

		if (!str_equal(json_get_string(fate, "title"), failure->title) ||
		    !str_equal(json_get_string(fate, "test"), failure->test))
			continue;
		if (!verdict_from_name(verdict, &result->verdict))
			result->verdict = VERDICT_INCONCLUSIVE;
		str_replace(&result->reason, xasprintf("%s: %s", failure->test ?: "it", verdict));
	}
}

static struct cause_replay result_of(const struct cause *cause, const struct rerun *rerun)
{
	struct cause_replay result = { .cause = cause, .verdict = VERDICT_INCONCLUSIVE };
	const struct trial *trial = rerun->trial;

	if (!trial || !trial->done) {
		result.reason = xstrdup((trial ? trial->trouble : rerun->trouble)
						?: "there was no time left for it");
		return result;
	}
	result.verdict = trial->verdict;
	result.reason = xstrdup(json_get_string(trial->report, "reason") ?: "");
	result.out = xstrdup(trial->dir);
	result.report = json_incref(trial->report);
	if (trial->class == TRIAL_OTHER)
		take_own_fate(trial, &result);
	examine_folder(rerun, &result);
	return result;
}

void causes_replay(struct replay_pool *pool, const struct triage *triage,
		   const struct changes *changes, const char *out, struct cause_replays *results)
{
	struct reruns reruns = { 0 };
	double pass_seconds = longest_pass(triage->regression);
	size_t count = 0;

	vec_foreach(cause, &triage->causes)
		if (!cause->infrastructure && !find_rerun(&reruns, cause))
			add_rerun(&reruns, cause, out);
	cleanup_free struct trial *trials = xcalloc(reruns.count, sizeof(*trials));

	vec_foreach(rerun, &reruns) {
		if (rerun->trouble)
			continue;
		trials[count] = trial_for(rerun, changes, pass_seconds);
		rerun->trial = &trials[count++];
	}
	/* Each trial tells its own trouble. */
	pool_run(pool, trials, count, NULL);
	vec_foreach(cause, &triage->causes)
		if (!cause->infrastructure)
			vec_push(results, result_of(cause, find_rerun(&reruns, cause)));

	for (size_t i = 0; i < count; i++) {
		if (!trials[i].done && !out)
			out_abandon(trials[i].out);
		trial_release(&trials[i]);
	}
	vec_foreach(rerun, &reruns) {
		loaded_record_release(&rerun->loaded);
		free(rerun->out);
		free(rerun->trouble);
	}
	vec_release(&reruns);
}

void cause_replays_release(struct cause_replays *results)
{
	vec_foreach(result, results) {
		free(result->reason);
		free(result->out);
		json_decref(result->report);
		output_files_release(&result->outputs);
		free(result->stale_build);
	}
	vec_release(results);
}

json_t *cause_replay_to_json(const struct cause_replay *result)
{
	const struct cause *cause = result->cause;
	json_t *json = json_object();

	json_set(json, "id", json_string(cause->id));
	json_set(json, "title", json_text(cause->failure->title));
	json_set(json, "group", json_text(cause->failure->group));
	json_set_count(json, "runs", cause->runs.count);
	json_set(json, "record", json_text(run_path(cause->shortest)));
	json_set(json, "verdict", json_string(verdict_name(result->verdict)));
	json_set(json, "reason", json_text(result->reason));
	json_set(json, "out", json_text(result->out));
	json_set(json, "outputs", output_files_to_json(&result->outputs));
	json_set(json, "stale_build", json_text(result->stale_build));
	json_set(json, "replay", json_incref(result->report));
	return json;
}
