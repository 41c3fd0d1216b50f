#include "runner/view/diagnosis.h"
#include "runner/view/experiment.h"

static const char *const effect_names[] = {
	[EFFECT_NONE] = "none",
	[EFFECT_RAISES] = "raises",
	[EFFECT_LOWERS] = "lowers",
};

static json_t *factor_to_json(const struct difference *factor)
{
	return json_pack("{s:s, s:o, s:o, s:o}", "factor", factor->what, "name",
			 json_text(factor->name), "failing", json_text(factor->a), "passing",
			 json_text(factor->b));
}

static json_t *number_to_json(uint64_t number)
{
	return number > INT64_MAX ? json_null() : json_integer((json_int_t)number);
}

static json_t *member_to_json(const struct diagnosis *diagnosis,
			      const struct explanation *explanation, const struct member *member)
{
	const struct threshold *threshold = diagnosis_threshold(diagnosis, member->difference);
	json_t *json = factor_to_json(&diagnosis->factors.items[member->difference]);

	json_set(json, "kind", json_string("difference"));
	json_set(json, "set", json_integer(explanation - diagnosis->isolation.items + 1));
	json_set(json, "with", tally_to_json(&explanation->with));
	json_set(json, "without", tally_to_json(&member->without));
	if (threshold)
		json_set(json, "threshold",
			 json_pack("{s:o, s:o}", "fails", number_to_json(threshold->fails),
				   "passes", number_to_json(threshold->passes)));
	return json;
}

static void add_differences(const struct diagnosis *diagnosis, json_t *json)
{
	vec_foreach(explanation, &diagnosis->isolation)
		vec_foreach(member, explanation)
			json_append(json_object_get(json, member->prerequisite ? "prerequisites"
									       : "causes"),
				    member_to_json(diagnosis, explanation, member));
	for (size_t i = 0; diagnosis->has_suspects && i < diagnosis->factors.count; i++)
		if (diagnosis->isolation.suspects[i])
			json_append(json_object_get(json, "suspects"),
				    factor_to_json(&diagnosis->factors.items[i]));
}

static json_t *result_to_json(const struct chance_result *result, const struct chance *chance)
{
	json_t *json = json_pack("{s:s, s:s, s:s}", "factor", result->source->factor, "name",
				 result->source->name, "kind", "chance");

	if (result->skipped) {
		json_set(json, "skipped", json_text(result->skipped));
		return json;
	}
	json_set(json, "change", json_text(result->change));
	json_set(json, "effect", json_string(effect_names[result->effect]));
	json_set(json, "changed", tally_to_json(&result->tally));
	json_set(json, "unchanged", tally_to_json(&chance->unchanged));
	return json;
}

static void add_chance(const struct chance *chance, json_t *json)
{
	vec_foreach(result, chance) {
		json_t *row = result_to_json(result, chance);

		if (result->effect != EFFECT_NONE)
			json_array_append(json_object_get(json, "causes"), row);
		json_append(json_object_get(json, "chance"), row);
	}
	json_set(json, "record", json_text(chance->best_dir));
	if (chance->best_dir)
		json_set(json, "best",
			 json_pack("{s:o, s:o}", "change", json_text(chance->best_change),
				   "changed", tally_to_json(&chance->best)));
}

/* What a replay could not restore is the likely cause of a failure that does not come back. */
static void add_drift(const struct experiment *experiment, json_t *json)
{
	cleanup_json json_t *blocking = experiment_blocking_drift(experiment);
	json_t *item;
	size_t i;

	json_array_foreach(blocking, i, item)
		json_append(json_object_get(json, "causes"),
			    json_pack("{s:O, s:O, s:O?, s:O?, s:s}", "factor",
				      json_object_get(item, "what"), "name",
				      json_object_get(item, "name"), "failing",
				      json_object_get(item, "recorded"), "passing",
				      json_object_get(item, "replayed"), "kind", "untested"));
}

json_t *diagnosis_to_json(const struct experiment *experiment, const struct diagnosis *diagnosis,
			  const char *passing)
{
	static const char *const lists[] = { "causes", "prerequisites", "suspects", "chance" };
	const char *no_cause = experiment->cut_short ? "inconclusive" : "unexplained";
	json_t *json = experiment_to_json(
		experiment, diagnosis_count_causes(diagnosis) > 0 ? "explained" : no_cause);

	json_set(json, "passing", json_text(passing));
	json_set_count(json, "differences", diagnosis->factors.count);
	json_set(json, "flaky", json_boolean(diagnosis->isolation.rates.flaky));
	array_foreach(list, lists)
		json_set(json, *list, json_array());
	add_differences(diagnosis, json);
	add_chance(&diagnosis->chance, json);
	add_drift(experiment, json);
	return json;
}
