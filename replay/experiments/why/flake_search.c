#include "replay/experiments/why/flake_search.h"

#include <math.h>

/* Values of one source to try in search of one that fails. */
#define MOST_VALUES 40
#define MEASURING_TRIALS 20

/* A question: one source, held at one value. NULL stands for the unchanged record. */
struct setting {
	const struct flake_source *source;
	unsigned value;
};

/* A replayer that also loads the machine when a setting asks for it. */
struct loader {
	struct oracle oracle;
	struct replayer replayer;
};

static int describe_setting(const void *context, const void *question, struct changes *changes,
			    struct error *err)
{
	const struct setting *setting = question;

	(void)err;
	if (setting)
		free(setting->source->vary(context, setting->value, changes));
	return 0;
}

static char *setting_text(const struct experiment *experiment, const struct setting *setting)
{
	cleanup_changes struct changes unused = { 0 };

	return setting->source->vary(&experiment->loaded->record, setting->value, &unused);
}

/* A screening asks one question at a time, so the first speaks for its batch. */
static int ask_under_load(struct oracle *self, const void *const *questions, size_t count,
			  enum answer *answers, struct error *err)
{
	struct replayer *replayer = &((struct loader *)self)->replayer;
	struct pool_options *options = &replayer->experiment->pool->options;
	const struct setting *setting = questions[0];

	options->load = setting && setting->source->is_load;
	int r = replayer->oracle.ask(&replayer->oracle, questions, count, answers, err);

	options->load = false;
	return r;
}

static const char *obstacle_to(const struct flake_source *source,
			       const struct experiment *experiment)
{
	if (experiment_holds(experiment, source->name))
		return "held by --hold";
	return source->obstacle ? source->obstacle(experiment) : NULL;
}

static int screen_sources(struct experiment *experiment, struct oracle *oracle,
			  struct flake_search *search, struct error *err)
{
	cleanup_free struct setting *settings = xcalloc(flake_source_count, sizeof(*settings));
	cleanup_free struct variant *variants = xcalloc(flake_source_count, sizeof(*variants));
	struct variant unchanged = { .tally = search->unchanged };
	size_t count = 0;

	for (size_t i = 0; i < flake_source_count; i++) {
		struct source_result result = { .source = &flake_sources[i] };

		settings[i].source = result.source;
		result.skipped = obstacle_to(result.source, experiment);
		if (!result.skipped) {
			result.change = setting_text(experiment, &settings[i]);
			variants[count++].question = &settings[i];
		}
		vec_push(search, result);
	}
	experiment->pool->activity = "varying the sources of chance";
	int r = screen_variants(oracle, &unchanged, variants, count, err);
	const struct variant *variant = variants;

	search->unchanged = unchanged.tally;
	vec_foreach(result, search) {
		if (result->skipped)
			continue;
		result->tally = variant->tally;
		result->effect = variant++->effect;
	}
	return r;
}

/* Significant effects, then the rest by how far they moved the rate, then those not tried. */
static double weight(const struct source_result *result, const struct tally *unchanged)
{
	if (tally_total(&result->tally) == result->tally.others)
		return result->skipped ? -2 : -1;
	return (result->effect != EFFECT_NONE) +
	       fabs(tally_rate(&result->tally) - tally_rate(unchanged));
}

static int compare_results(const void *a, const void *b, void *unchanged)
{
	double left = weight(a, unchanged);
	double right = weight(b, unchanged);

	return (left < right) - (left > right);
}

struct best {
	struct setting setting;
	struct tally tally;
};

/* A source that decides the outcome makes each of its values always fail or always pass. */
static int try_values(struct oracle *oracle, const struct flake_source *source, struct best *best,
		      struct error *err)
{
	for (unsigned value = 1; value <= MOST_VALUES && tally_rate(&best->tally) < 1; value++) {
		struct setting setting = { source, value };
		struct tally tally = { 0 };
		int r = 0;

		for (size_t total = 1;
		     r == 0 && tally.hits == tally_total(&tally) && tally.hits < MEASURING_TRIALS;
		     total = MIN_OF(total * 3, MEASURING_TRIALS))
			r = oracle_top_up(oracle, &setting, total, &tally, err);
		if (r < 0)
			return r;
		if (tally.hits == MEASURING_TRIALS)
			*best = (struct best){ setting, tally };
	}
	return 0;
}

static int find_best(struct oracle *oracle, const struct flake_search *search, struct best *best,
		     struct error *err)
{
	int r = 0;

	vec_foreach(result, search)
		if (result->effect == EFFECT_RAISES && !result->source->is_load &&
		    tally_rate(&result->tally) > tally_rate(&best->tally))
			*best = (struct best){ { result->source, 0 }, result->tally };
	vec_foreach(result, search)
		if (r == 0 && result->effect != EFFECT_NONE && result->source->has_values)
			r = try_values(oracle, result->source, best, err);
	return r;
}

static int write_best(struct experiment *experiment, struct oracle *oracle,
		      struct flake_search *search, struct error *err)
{
	struct best best = { 0 };
	struct tally written = { 0 };

	experiment->pool->activity = "looking for a record that always fails";
	int r = find_best(oracle, search, &best, err);

	if (r < 0 || !best.setting.source)
		return r;
	experiment->keep_hits = true;
	r = oracle_seek_hit(oracle, &best.setting, MEASURING_TRIALS, &written, err);
	if (r < 0 || written.hits == 0)
		return r;
	search->best = best.tally;
	search->best_change = setting_text(experiment, &best.setting);
	return experiment_publish_hit(experiment, &search->best_dir, err);
}

int flake_search_revive(struct experiment *experiment, struct error *err)
{
	struct replayer replayer =
		replayer_for(experiment, describe_setting, &experiment->loaded->record);
	struct tally tally = { 0 };
	int r = 0;

	experiment->pool->activity = "trying the recorded time and host name";
	for (size_t i = 0; r == 0 && i < flake_source_count; i++) {
		struct setting setting = { .source = &flake_sources[i] };

		if (setting.source->is_recorded && !obstacle_to(setting.source, experiment))
			r = oracle_seek_hit(&replayer.oracle, &setting, tally_total(&tally) + 1,
					    &tally, err);
	}
	return r < 0 ? r : tally.hits > 0;
}

int flake_search_run(struct experiment *experiment, const struct tally *baseline,
		     struct flake_search *search, struct error *err)
{
	struct loader loader = {
		.replayer = replayer_for(experiment, describe_setting, &experiment->loaded->record),
	};

	loader.oracle =
		(struct oracle){ .ask = ask_under_load, .width = loader.replayer.oracle.width };
	search->unchanged = *baseline;
	int r = screen_sources(experiment, &loader.oracle, search, err);

	qsort_r(search->items, search->count, sizeof(*search->items), compare_results,
		&search->unchanged);
	return r < 0 ? r : write_best(experiment, &loader.oracle, search, err);
}

void flake_search_release(struct flake_search *search)
{
	vec_foreach(result, search)
		free(result->change);
	vec_release(search);
	free(take_ptr(search->best_dir));
	free(take_ptr(search->best_change));
}
