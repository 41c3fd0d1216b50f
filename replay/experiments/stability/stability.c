#include "replay/experiments/stability/stability.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/record/suspects.h"

#define SUSPECTS_WIDTH 56

const char *stability_verdict_name(enum stability_verdict verdict)
{
	static const char *const names[] = { [STABILITY_STABLE] = "stable",
					     [STABILITY_FLAKY] = "flaky",
					     [STABILITY_NEVER] = "never",
					     [STABILITY_INCONCLUSIVE] = "inconclusive" };

	return names[verdict];
}

static void count_outcome(struct stability *stability, const struct trial *trial)
{
	const json_t *replayed = json_object_get(trial->report, "replayed");
	const char *signature = trial->class == TRIAL_SAME || trial->class == TRIAL_PASS
					? NULL
					: json_get_string(replayed, "signature");

	vec_foreach(seen, &stability->outcomes) {
		if (seen->verdict == trial->verdict && str_equal(seen->signature, signature)) {
			seen->count++;
			return;
		}
	}
	vec_push(
		&stability->outcomes,
		(struct seen_outcome){ .verdict = trial->verdict,
				       .signature = xstrdup_or_null(signature),
				       .title = xstrdup_or_null(json_get_string(replayed, "title")),
				       .count = 1 });
}

static void note_doubt(struct stability *stability, const struct trial *trial)
{
	if (stability->doubt)
		return;
	stability->doubt = xstrdup_or_null(json_get_string(trial->report, "reason"));
	json_decref(stability->drift);
	stability->drift = json_incref(json_object_get(trial->report, "drift"));
}

static void count_seed(struct stability *stability, const struct trial *trial)
{
	const char *seed = json_get_string(json_object_get(trial->report, "replayed"), "seed");

	stability->has_new_seeds = true;
	if (seed && trial->class == TRIAL_SAME)
		strv_push(&stability->failing_seeds, seed);
	if (!stability->doubt && str_equal(seed, trial->loaded->analysis.seed) &&
	    !str_equal(seed, trial->changes.new_seed))
		stability->doubt = xstrdup(
			"the run kept its seed, which neither its arguments nor its environment give");
}

static void count_trial(struct stability *stability, const struct trial *trial)
{
	if (!trial->done) {
		stability->lost++;
		return;
	}
	stability->replays++;
	stability->reproduced += trial->class == TRIAL_SAME;
	stability->unfaithful += json_is_false(json_object_get(trial->report, "faithful"));
	count_outcome(stability, trial);
	if (trial->changes.new_seed)
		count_seed(stability, trial);
	if (!stability->drift)
		stability->drift = json_incref(json_object_get(trial->report, "drift"));
	if (trial->verdict == VERDICT_INCONCLUSIVE)
		note_doubt(stability, trial);
}

struct stability stability_of_trials(const struct trial *trials, size_t times)
{
	const struct loaded_record *loaded = trials[0].loaded;
	struct stability stability = { .path = xstrdup(loaded->path),
				       .name = xstrdup(loaded->record.name),
				       .title = xstrdup(loaded->analysis.title) };
	const char *trouble = NULL;

	for (size_t i = 0; i < times; i++) {
		count_trial(&stability, &trials[i]);
		trouble = trouble ? trouble : trials[i].trouble;
	}

	if (stability.replays == 0)
		stability.doubt = xstrdup(trouble ? trouble : STABILITY_NO_REPLAY);

	stability.verdict = stability.doubt				? STABILITY_INCONCLUSIVE
			    : stability.reproduced == stability.replays ? STABILITY_STABLE
			    : stability.reproduced > 0			? STABILITY_FLAKY
									: STABILITY_NEVER;
	return stability;
}

void stability_store(const struct stability *stability)
{
	cleanup_free char *path = path_join(stability->path, RECORD_STABILITY);
	cleanup_json json_t *json = stability_to_json(stability);

	if (stability->replays > 0 && file_is_directory(stability->path))
		json_publish_file(path, json, NULL);
}

/* They stay below 2^31, which every tool takes, and none is 0, which some take for "any". */
static void draw_seeds(const char *first, struct trial *trials, size_t count)
{
	uint64_t hash = hash_bytes(first, strlen(first));
	unsigned short state[3];

	memcpy(state, &hash, sizeof(state));
	for (size_t i = 0; i < count; i++)
		str_replace(&trials[i].changes.new_seed, xasprintf("%ld", nrand48(state) ?: 1));
}

int stability_measure(struct replay_pool *pool, const struct loaded_record *records, size_t count,
		      size_t times, const struct changes *changes, struct stabilities *out,
		      struct error *err)
{
	cleanup_free struct trial *trials = xcalloc(count * times, sizeof(*trials));

	for (size_t i = 0; i < count * times; i++)
		trials[i] = (struct trial){ .loaded = &records[i / times],
					    .changes = changes_copy(changes),
					    .discard = true };
	if (changes->new_seed)
		draw_seeds(changes->new_seed, trials, count * times);
	int r = pool_run(pool, trials, count * times, err);

	for (size_t i = 0; i < count; i++) {
		const struct stability *result =
			vec_push(out, stability_of_trials(&trials[i * times], times));

		/* What a changed run does, such as today's build, says nothing about the record. */
		if (!changes_alter_run(changes))
			stability_store(result);
	}
	for (size_t i = 0; i < count * times; i++)
		trial_release(&trials[i]);
	return r;
}

void stability_release(struct stability *stability)
{
	vec_foreach(seen, &stability->outcomes) {
		free(seen->signature);
		free(seen->title);
	}
	vec_release(&stability->outcomes);
	free(stability->path);
	free(stability->name);
	free(stability->title);
	strv_release(&stability->failing_seeds);
	free(stability->doubt);
	json_decref(stability->drift);
}

void stabilities_release(struct stabilities *stabilities)
{
	vec_foreach(stability, stabilities)
		stability_release(stability);
	vec_release(stabilities);
}

bool stability_has_rate(const struct stability *stability)
{
	return stability->verdict != STABILITY_INCONCLUSIVE && stability->unfaithful == 0;
}

/* Replays that never fail cannot tell a rare flake from a cause that was not restored. */
static char *conclude_never(const struct stability *stability)
{
	cleanup_free char *suspects = suspects_summarize(stability->drift, SUSPECTS_WIDTH);

	return xasprintf(
		"All replays were alike and none reproduced it. It may be a rare flake, of up to %.0f%%, or need something that a replay lacks%s%s.",
		100 * rate_interval(0, stability->replays).high, suspects ? "; suspects: " : "",
		suspects ?: "");
}

static char *conclude_for_new_seeds(const struct stability *stability)
{
	if (stability->verdict == STABILITY_STABLE)
		return xstrdup("Every new seed hit it: the seed does not matter.");
	if (stability->verdict == STABILITY_FLAKY)
		return xasprintf("About one new seed in %.0f hits it.",
				 (double)stability->replays / (double)stability->reproduced);
	return xasprintf("No new seed hit it. If it is still there, up to %.0f%% of seeds do.",
			 100 * rate_interval(0, stability->replays).high);
}

char *stability_conclusion(const struct stability *stability)
{
	if (stability->verdict == STABILITY_INCONCLUSIVE)
		return xasprintf("No rate can be quoted: %s.", stability->doubt);
	if (stability->has_new_seeds)
		return conclude_for_new_seeds(stability);
	if (stability->verdict == STABILITY_STABLE)
		return xstrdup(
			stability->unfaithful > 0
				? "Every replay reproduced it, but no rate is quoted, since not all were faithful."
				: "Every replay reproduced it: the record holds all that this outcome needs.");
	if (stability->outcomes.count > 1)
		return xstrdup(
			"The replays differ from each other: the run itself is nondeterministic.");
	return conclude_never(stability);
}

json_t *stability_to_json(const struct stability *stability)
{
	cleanup_free char *conclusion = stability_conclusion(stability);
	json_t *outcomes = json_array();
	json_t *json = json_pack(
		"{s:o, s:o, s:o, s:s, s:I, s:I, s:I}", "record", json_text(stability->path), "name",
		json_text(stability->name), "title", json_text(stability->title), "verdict",
		stability_verdict_name(stability->verdict), "replays",
		(json_int_t)stability->replays, "reproduced", (json_int_t)stability->reproduced,
		"lost", (json_int_t)stability->lost);

	if (stability_has_rate(stability)) {
		struct interval interval = rate_interval(stability->reproduced, stability->replays);

		json_set(json, "rate",
			 json_real((double)stability->reproduced / (double)stability->replays));
		json_set(json, "interval", json_pack("[f, f]", interval.low, interval.high));
	}
	vec_foreach(seen, &stability->outcomes)
		json_append(outcomes,
			    json_pack("{s:s, s:o, s:I}", "verdict", verdict_name(seen->verdict),
				      "title", json_text(seen->title), "count",
				      (json_int_t)seen->count));
	if (stability->has_new_seeds)
		json_set(json, "failing_seeds", json_texts(&stability->failing_seeds));
	json_set(json, "outcomes", outcomes);
	json_set(json, "conclusion", json_text(conclusion));
	json_set(json, "drift", stability->drift ? json_incref(stability->drift) : json_array());
	return json;
}
