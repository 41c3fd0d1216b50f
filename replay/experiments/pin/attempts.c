#include "replay/experiments/pin/attempts.h"

#include "base/text.h"

static void read_trial(const struct attempts *attempts, const struct trial *trial,
		       struct attempt *attempt)
{
	const json_t *pin = json_object_get(trial->report, "pin");
	const json_t *replayed = json_object_get(trial->report, "replayed");
	bool wants_any_failure = !attempts->target->analysis.failed;

	schedule_log_release(&attempt->pin.log);
	fields_from_json(&schedule_log_type, json_object_get(pin, "log"), &attempt->pin.log);
	attempt->is_done = trial->done;
	str_replace(&attempt->failure,
		    trial->failed ? xstrdup_or_null(json_get_string(replayed, "title")) : NULL);
	if (!trial->done)
		str_replace(&attempt->doubt, xstrdup_or_null(trial->trouble));
	else if (pin && !attempt->pin.log.is_complete)
		str_replace(&attempt->doubt, xstrdup("it is too slow with one thread at a time"));
	else if (trial->verdict == VERDICT_INCONCLUSIVE)
		str_replace(&attempt->doubt,
			    xstrdup_or_null(json_get_string(trial->report, "reason")));
	attempt->is_hit = !attempt->doubt && trial->failed &&
			  trial->class == (wants_any_failure ? TRIAL_OTHER : TRIAL_SAME);
}

int attempts_run(struct attempts *attempts, struct attempt *batch, size_t count, struct error *err)
{
	cleanup_free struct trial *trials = xcalloc(count, sizeof(*trials));
	bool is_whole = true;

	for (size_t i = 0; i < count; i++) {
		struct changes *changes = &trials[i].changes;

		trials[i] = (struct trial){ .loaded = attempts->target,
					    .changes = changes_copy(&attempts->common),
					    .out = batch[i].out,
					    .discard = !batch[i].out };
		fields_copy(&pin_type, &changes->pin, &batch[i].pin);
		schedule_log_release(&changes->pin.log);
		changes->unwatched = changes->trusts_unkept = !batch[i].is_watched;
	}
	int r = pool_run(attempts->pool, trials, count, err);

	for (size_t i = 0; i < count; i++) {
		read_trial(attempts, &trials[i], &batch[i]);
		is_whole = is_whole && trials[i].done;
		trial_release(&trials[i]);
	}
	return !is_whole && pool_is_over(attempts->pool)
		       ? error_say(err, ECANCELED, "the time is up")
		       : r;
}

size_t attempts_width(const struct attempts *attempts)
{
	size_t jobs = (size_t)attempts->pool->options.jobs;

	return jobs == 1 ? 1 : 3 * jobs;
}

void attempt_release(struct attempt *attempt)
{
	pin_release(&attempt->pin);
	free(attempt->failure);
	free(attempt->doubt);
	*attempt = (struct attempt){ 0 };
}

void attempts_release_batch(struct attempt *batch, size_t count)
{
	for (size_t i = 0; i < count; i++)
		attempt_release(&batch[i]);
}
