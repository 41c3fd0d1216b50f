#include "runner/view/diagnosis.h"
#include "runner/view/experiment.h"
#include "runner/view/factor.h"

static const char *const effect_names[] = {
	[EFFECT_NONE] = "none",
	[EFFECT_RAISES] = "raises",
	[EFFECT_LOWERS] = "lowers",
};

static json_t *factor_to_json(const struct record *record, const struct difference *factor)
{
	cleanup_free char *fails_with = factor_describe(record, factor, true);
	cleanup_free char *passes_with = factor_describe(record, factor, false);

	return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "factor", factor->what, "name",
			 json_text(factor->name), "failing", json_text(factor->a), "passing",
			 json_text(factor->b), "fails_with", json_text(fails_with), "passes_with",
			 json_text(passes_with));
}

static json_t *number_to_json(uint64_t number)
{
	return number > INT64_MAX ? json_null() : json_integer((json_int_t)number);
}

static json_t *member_to_json(const struct record *record, const struct diagnosis *diagnosis,
			      const struct explanation *explanation, const struct member *member)
{
	const struct threshold *threshold = diagnosis_threshold(diagnosis, member->difference);
	const struct difference *factor = &diagnosis->factors.items[member->difference];
	json_t *json = factor_to_json(record, factor);

	json_set(json, "kind", json_string("difference"));
	json_set(json, "set", json_integer(explanation - diagnosis->isolation.items + 1));
	json_set(json, "with", tally_to_json(&explanation->with));
	json_set(json, "without", tally_to_json(&member->without));
	json_set(json, "inseparable", json_boolean(member->inseparable));
	if (!threshold)
		return json;
	cleanup_free char *text = factor_describe_threshold(factor, threshold);

	json_set(json, "threshold",
		 json_pack("{s:o, s:o}", "fails", number_to_json(threshold->fails), "passes",
			   number_to_json(threshold->passes)));
	json_set(json, "threshold_text", json_text(text));
	return json;
}

static void add_differences(const struct record *record, const struct diagnosis *diagnosis,
			    json_t *json)
{
	vec_foreach(explanation, &diagnosis->isolation)
		vec_foreach(member, explanation)
			json_append(json_object_get(json, member->prerequisite ? "prerequisites"
									       : "causes"),
				    member_to_json(record, diagnosis, explanation, member));
	for (size_t i = 0; diagnosis->has_suspects && i < diagnosis->factors.count; i++)
		if (diagnosis->isolation.suspects[i])
			json_append(json_object_get(json, "suspects"),
				    factor_to_json(record, &diagnosis->factors.items[i]));
}

static json_t *result_to_json(const struct source_result *result, const struct flake_search *search)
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
	json_set(json, "unchanged", tally_to_json(&search->unchanged));
	return json;
}

static void add_flake_search(const struct flake_search *search, json_t *json)
{
	vec_foreach(result, search) {
		json_t *row = result_to_json(result, search);

		if (result->effect != EFFECT_NONE)
			json_array_append(json_object_get(json, "causes"), row);
		json_append(json_object_get(json, "chance"), row);
	}
	json_set(json, "record", json_text(search->best_dir));
	if (search->best_dir)
		json_set(json, "best",
			 json_pack("{s:o, s:o}", "change", json_text(search->best_change),
				   "changed", tally_to_json(&search->best)));
}

static json_t *code_changes_to_json(const struct code_changes *changes)
{
	json_t *json = json_object();
	json_t *commits = json_array();

	vec_foreach(commit, &changes->commits)
		json_append(commits, json_pack("{s:o, s:o, s:o}", "commit", json_text(commit->id),
					       "subject", json_text(commit->subject), "function",
					       json_text(commit->function)));
	json_set(json, "sources", json_texts(&changes->sources));
	json_set(json, "commits", commits);
	json_set_count(json, "commit_count", changes->commit_count);
	json_set(json, "next", json_text(changes->bisect_command));
	return json;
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
	add_differences(&experiment->loaded->record, diagnosis, json);
	add_flake_search(&diagnosis->flake, json);
	add_drift(experiment, json);
	json_set(json, "changes", code_changes_to_json(&diagnosis->code));
	return json;
}
