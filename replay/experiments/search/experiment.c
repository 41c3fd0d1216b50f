#include "replay/experiments/search/experiment.h"

#include <fnmatch.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/core/out.h"
#include "replay/core/pinned.h"
#include "replay/core/verdict.h"

#define BASELINE_TRIALS 3
/* A changed run may hang. It is ended once it has taken this much longer than an unchanged one. */
#define TIMEOUT_FACTOR 10
#define TIMEOUT_MARGIN 10.0

struct batch {
	VEC_OF(struct trial);
	struct strv outs;
};

static void batch_release(struct batch *batch)
{
	vec_foreach(trial, batch)
		trial_release(trial);
	strv_foreach(out, &batch->outs)
		tree_remove(out, NULL);
	strv_release(&batch->outs);
	vec_release(batch);
}

static const char *new_scratch_name(struct experiment *experiment, struct strv *names)
{
	strv_push_owned(names, xasprintf("%s/experiment-%zu", experiment->pool->scratch,
					 ++experiment->serial));
	return names->items[names->count - 1];
}

const char *experiment_batch_file(struct experiment *experiment)
{
	return new_scratch_name(experiment, &experiment->batch_files);
}

static struct changes *batch_add(struct batch *batch, struct experiment *experiment)
{
	struct trial trial = { .loaded = experiment->loaded,
			       .changes = changes_copy(&experiment->common) };

	if (experiment->keep_hits)
		trial.out = new_scratch_name(experiment, &batch->outs);
	return &vec_push(batch, trial)->changes;
}

static enum answer answer_of(const struct trial *trial)
{
	return trial->class == TRIAL_SAME   ? ANSWER_HIT
	       : trial->class == TRIAL_PASS ? ANSWER_PASS
					    : ANSWER_OTHER;
}

/*
 * The unchanged record has reproduced under this drift, so it cannot be why a changed one does not.
 * A trial's own changes may also leave a seed to chance, or lead the run past an injected fault.
 */
static void accept_drift_of(const struct trial *hit, struct changes *common)
{
	const json_t *drift = json_object_get(hit->report, "drift");

	common->trusts_unkept = true;
	strv_push_unique(&common->accepted, "seed");
	strv_push_unique(&common->accepted, DRIFT_FAULT);
	for (size_t i = 0; i < json_array_size(drift); i++) {
		const json_t *item = json_array_get(drift, i);
		cleanup_free char *word = xasprintf("%s:%s", json_get_string(item, "what"),
						    json_get_string(item, "name"));

		if (str_equal(json_get_string(item, "severity"), "blocking") ||
		    str_starts(word, "secret:"))
			strv_push_unique(&common->accepted, word);
	}
}

/* Keeps the report that says most about the unchanged record: a hit's, or else a doubtful one. */
static void note_baseline(struct experiment *experiment, const struct trial *trial)
{
	if (experiment->common.trusts_unkept)
		return;
	if (trial->class == TRIAL_SAME)
		accept_drift_of(trial, &experiment->common);
	if (!experiment->report || trial->class == TRIAL_SAME ||
	    trial->verdict == VERDICT_INCONCLUSIVE) {
		json_decref(experiment->report);
		experiment->report = json_incref(trial->report);
	}
}

static bool differs_only_in_numbers(const struct trial *trial)
{
	const char *group = json_get_string(json_object_get(trial->report, "recorded"), "group");

	return trial->class == TRIAL_OTHER && group &&
	       str_equal(group,
			 json_get_string(json_object_get(trial->report, "replayed"), "group"));
}

static void keep_first_hit(struct batch *batch, struct experiment *experiment)
{
	for (size_t i = 0; i < batch->outs.count; i++) {
		if (answer_of(&batch->items[i]) != ANSWER_HIT)
			continue;
		tree_discard(&experiment->latest_hit);
		experiment->latest_hit = xstrdup(batch->outs.items[i]);
		batch->items[i].out = experiment->latest_hit;
		strv_remove(&batch->outs, i);
		return;
	}
}

/* A search cannot know how long it will take, so its progress is a count and not a bar. */
static int run_counting(struct replay_pool *pool, struct batch *batch, struct error *err)
{
	void (*progress)(size_t, size_t, const char *) = take_ptr(pool->options.progress);

	if (progress)
		progress(pool->replays, 0, pool->activity);
	int r = pool_run(pool, batch->items, batch->count, err);

	pool->options.progress = progress;
	return r;
}

static void note_search(struct experiment *experiment, const struct trial *trial)
{
	cleanup_free char *quote = pinned_quote_search(json_object_get(trial->report, "search"));

	if (quote)
		experiment_note(
			experiment,
			"the record is pinned, so each change that made it pass was searched again: it %s",
			quote);
}

/* Until the record has reproduced, trouble is the user's to hear of. Later it is one answer. */
static int batch_run(struct batch *batch, struct experiment *experiment, struct error *err)
{
	int r = run_counting(experiment->pool, batch, err);

	if (r < 0 && experiment->baseline.hits == 0)
		return r;
	vec_foreach(trial, batch) {
		if (!trial->done && pool_is_over(experiment->pool))
			return error_say(err, ECANCELED, "the time is up");
		if (!trial->done && !experiment->troubled)
			experiment_note(experiment, "a trial could not be run: %s", trial->trouble);
		experiment->troubled |= !trial->done;
		if (!experiment->options->loose && differs_only_in_numbers(trial))
			experiment_note(
				experiment,
				"some trials had the same cause with other numbers, such as a line or a cycle; --loose counts those too");
		if (trial->done)
			note_baseline(experiment, trial);
		if (trial->class == TRIAL_PASS)
			note_search(experiment, trial);
	}
	keep_first_hit(batch, experiment);
	return 0;
}

static int ask_by_replay(struct oracle *self, const void *const *questions, size_t count,
			 enum answer *answers, struct error *err)
{
	struct replayer *replayer = (struct replayer *)self;
	struct experiment *experiment = replayer->experiment;
	cleanup(batch_release) struct batch batch = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < count; i++) {
		struct changes *changes = batch_add(&batch, experiment);

		if (replayer->describe)
			r = replayer->describe(replayer->context, questions[i], changes, err);
	}
	if (r == 0)
		r = batch_run(&batch, experiment, err);
	for (size_t i = 0; r == 0 && i < count; i++)
		answers[i] = answer_of(&batch.items[i]);
	strv_foreach(path, &experiment->batch_files)
		unlink(path);
	strv_release(&experiment->batch_files);
	return r;
}

struct replayer replayer_for(struct experiment *experiment,
			     int (*describe)(const void *, const void *, struct changes *,
					     struct error *),
			     const void *context)
{
	size_t width = (size_t)MAX_OF(experiment->pool->options.jobs, 1);

	return (struct replayer){
		{ .ask = ask_by_replay, .width = width }, experiment, describe, context
	};
}

static bool replay_was_inconclusive(const struct experiment *experiment)
{
	return str_equal(json_get_string(experiment->report, "verdict"),
			 verdict_name(VERDICT_INCONCLUSIVE));
}

int experiment_begin(struct experiment *experiment, struct error *err)
{
	const struct record *record = &experiment->loaded->record;
	struct replayer unchanged = replayer_for(experiment, NULL, NULL);
	struct tally *baseline = &experiment->baseline;
	size_t tries = (size_t)experiment->options->tries ?: EXPERIMENT_TRIES;
	const char *out = experiment->options->out;
	double started = clock_seconds();

	if (!experiment->loaded->analysis.failed)
		return error_say(err, EINVAL, "%s did not fail; name the record of a failure",
				 experiment->loaded->path);
	int r = out ? out_check(experiment->loaded, out, err) : 0;

	if (r < 0)
		return r;
	experiment->common.loose = experiment->options->loose;
	experiment->common.no_namespace = experiment->options->no_namespace;
	experiment->pool->activity = "reproducing the failure";
	r = oracle_top_up(&unchanged.oracle, NULL, MIN_OF(tries, BASELINE_TRIALS), baseline, err);

	if (record->settings.timeout == 0 && !outcome_was_cut_short(&record->outcome))
		changes_set_timeout(&experiment->common,
				    TIMEOUT_MARGIN +
					    TIMEOUT_FACTOR * MAX_OF(record->duration,
								    clock_seconds() - started));
	if (r == 0)
		r = oracle_seek_hit(&unchanged.oracle, NULL, tries, baseline, err);
	if (baseline->hits > 0)
		experiment->standing = STANDING_REPRODUCED;
	else if (r == 0 && !replay_was_inconclusive(experiment))
		experiment->standing = STANDING_NOT_REPRODUCED;
	if (baseline->hits > 0 &&
	    str_equal(json_get_string(experiment->report, "basis"), basis_name(BASIS_STATUS)))
		experiment_note(experiment, "only the exit status tells this failure from another");
	return experiment_end_search(experiment, r);
}

int experiment_end_search(struct experiment *experiment, int result)
{
	experiment->cut_short |= result == -ECANCELED;
	return result == -ECANCELED ? 0 : result;
}

void experiment_release(struct experiment *experiment)
{
	json_release(&experiment->report);
	changes_release(&experiment->common);
	strv_release(&experiment->notes);
	tree_discard(&experiment->latest_hit);
}

bool experiment_holds(const struct experiment *experiment, const char *name)
{
	strv_foreach(pattern, &experiment->options->hold)
		if (str_equal(pattern, name) || fnmatch(pattern, name, 0) == 0)
			return true;
	return false;
}

void experiment_note(struct experiment *experiment, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	cleanup_free char *note = xvasprintf(format, arguments);
	va_end(arguments);
	strv_push_unique(&experiment->notes, note);
}

/* The record names its own folder, and holds a timeout that was only the experiment's. */
static int detach_record(const struct experiment *experiment, const char *dir, struct error *err)
{
	cleanup_free char *path = path_join(dir, RECORD_REPORT);
	cleanup_record struct record record = { 0 };
	cleanup_json json_t *report = NULL;
	int r = record_load(dir, &record, err);

	record.settings.timeout = experiment->loaded->record.settings.timeout;
	if (r == 0)
		r = record_publish(&record, err);
	if (r == 0)
		r = json_read_file(path, SIZE_MAX, &report, err);
	if (r < 0)
		return r;
	json_set(report, "out", json_text(dir));
	return json_publish_file(path, report, err);
}

int experiment_publish_hit(struct experiment *experiment, char **ret_dir, struct error *err)
{
	cleanup_free char *out = xstrdup_or_null(experiment->options->out);
	cleanup_strv struct strv names = { 0 };
	int r = out ? 0 : out_choose(experiment->loaded, &out, err);

	if (r == 0)
		r = out_claim(experiment->loaded, out, err);
	if (r == 0)
		r = dir_list(experiment->latest_hit, SIZE_MAX, &names, err);
	if (r < 0)
		return r;
	cleanup_free char *dir = path_resolve(out);

	for (size_t i = 0; r == 0 && i < names.count; i++) {
		cleanup_free char *from = path_join(experiment->latest_hit, names.items[i]);
		cleanup_free char *to = path_join(dir, names.items[i]);

		unlink(to);
		r = tree_move(from, to, err);
	}
	if (r == 0)
		r = detach_record(experiment, dir, err);
	if (r == 0)
		*ret_dir = take_ptr(dir);
	return r;
}
