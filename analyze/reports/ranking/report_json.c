#include "analyze/reports/ranking/report.h"

static json_t *evidence_to_json(const struct suspect *suspect)
{
	json_t *list = json_array();

	if (suspect->trait.score > 0) {
		cleanup_free char *text = trait_describe(&suspect->trait);

		json_append(list, json_pack("{s:s, s:b, s:s}", "kind",
					    trait_kind_name(suspect->trait.kind), "exact", true,
					    "text", text));
	}
	array_foreach(evidence, suspect->evidence) {
		if (!evidence->clue)
			continue;
		cleanup_free char *text = evidence_describe(evidence);

		json_append(list, json_pack("{s:s, s:b, s:o}", "kind",
					    clue_kind_name(evidence->clue->kind), "exact",
					    evidence->exact, "text", json_text(text)));
	}
	return list;
}

static json_t *suspect_to_json(const struct localization *localization,
			       const struct suspect *suspect)
{
	struct place place = localization_place(localization, suspect->line);
	json_t *json = json_object();

	json_set_count(json, "rank", suspect->rank);
	json_set_count(json, "last_rank", suspect->last_rank);
	json_set(json, "file", json_text(place.file));
	json_set_count(json, "line", place.line);
	json_set(json, "function", json_text(place.function));
	json_set(json, "source", json_text(place.source));
	json_set(json, "score", json_real(suspect->score));
	json_set(json, "spectrum", json_real(suspect->spectrum));
	json_set_count(json, "ef", suspect->counts.failed_executed);
	json_set_count(json, "nf", suspect->counts.failed_missed);
	json_set_count(json, "ep", suspect->counts.passed_executed);
	json_set_count(json, "np", suspect->counts.passed_missed);
	json_set(json, "test_code", json_boolean(suspect->test_code));
	json_set(json, "evidence", evidence_to_json(suspect));
	return json;
}

static json_t *suspects_to_json(const struct localization *localization,
				const struct suspects *suspects)
{
	json_t *list = json_array();

	for (size_t i = 0; i < suspects->count && i < localization->options.top; i++)
		json_append(list, suspect_to_json(localization, &suspects->items[i]));
	return list;
}

static json_t *cause_to_json(const struct localization *localization, const struct cause *cause)
{
	json_t *json = json_object();
	json_t *path = json_array();

	vec_foreach(step, &cause->chain)
		json_append(path,
			    json_pack("{s:s, s:o, s:o}", "kind", step->kind, "text",
				      json_text(step->text), "detail", json_text(step->detail)));
	json_set(json, "title", json_text(cause->title));
	json_set(json, "records", json_texts(&cause->runs));
	json_set(json, "commit", json_text(cause->commit.id));
	json_set(json, "path", path);
	json_set_count(json, "ranked_lines", cause->ranking.lines.count);
	json_set_count(json, "ranked_functions", cause->ranking.functions.count);
	json_set(json, "ranking", suspects_to_json(localization, &cause->ranking.lines));
	json_set(json, "functions", suspects_to_json(localization, &cause->ranking.functions));
	return json;
}

json_t *localization_to_json(const struct localization *localization)
{
	static const char *const repeated[] = { "ranking", "functions", "path" };
	json_t *json = json_object();
	json_t *causes = json_array();
	json_t *left_out = json_array();
	size_t failing = 0;

	vec_foreach(cause, &localization->causes) {
		json_append(causes, cause_to_json(localization, cause));
		failing += cause->runs.count;
	}
	vec_foreach(omission, &localization->left_out)
		json_append(left_out, json_pack("{s:o, s:o}", "record", json_text(omission->run),
						"reason", json_text(omission->reason)));
	json_set(json, "formula", json_string(localization->options.formula->name));
	json_set_count(json, "failing", failing);
	json_set_count(json, "passing", localization->passing.runs);
	json_set(json, "current", json_boolean(localization->current));
	/* Most regressions have one cause, so the first one's answer is also at the top. */
	array_foreach(key, repeated)
		json_set(json, *key,
			 json_incref(json_object_get(json_array_get(causes, 0), *key))
				 ?: json_array());
	json_set(json, "causes", causes);
	json_set(json, "left_out", left_out);
	json_set(json, "warnings", json_texts(&localization->warnings));
	return json;
}
