#include "analyze/reports/triage/formats/reports.h"
#include "analyze/reports/triage/gate.h"
#include "analyze/reports/triage/left_out.h"

static json_t *json_count(size_t count)
{
	return json_integer((json_int_t)count);
}

static json_t *spread_to_json(const struct spread *spread)
{
	json_t *values = json_array();
	json_t *only_with = json_array();

	vec_foreach(share, &spread->shares) {
		const char *value = spread->axis->values.items[share->value];

		json_append(values,
			    json_pack("{s:o, s:o, s:o}", "value", json_text(value), "failed",
				      json_count(share->failed), "runs", json_count(share->runs)));
		if (spread->specific && share->failed)
			json_append(only_with, json_text(value));
	}
	return json_pack("{s:o, s:o, s:o, s:b}", "label", json_text(spread->axis->label), "values",
			 values, "only_with", only_with, "significant", spread->significant);
}

static json_t *occurrences_to_json(const struct triage *triage, const struct cause *cause)
{
	json_t *list = json_array();

	vec_foreach(occurrence, &cause->occurrences) {
		const struct run_summary *run = triage_run(triage, occurrence->run);

		json_append(list, json_pack("{s:o, s:o, s:o, s:o, s:o, s:b}", "record",
					    json_text(run_path(run)), "case",
					    json_text(occurrence->failure->test), "group",
					    json_text(occurrence->failure->group), "seed",
					    json_text(run->seed), "time",
					    json_text(occurrence->failure->time), "passed_on_retry",
					    run->passed_on_retry));
	}
	return list;
}

static json_t *cause_to_json(const struct triage *triage, const struct cause *cause)
{
	cleanup_free char *command = failure_replay_command(cause->shortest, cause->failure);
	cleanup_strv struct strv left_out = { 0 };
	json_t *records = json_array();
	json_t *tests = json_array();
	json_t *by = json_array();
	json_t *json = json_object();

	vec_foreach(index, &cause->runs)
		json_append(records, json_text(run_path(triage_run(triage, *index))));
	vec_foreach(test, &cause->tests)
		json_append(tests, json_text(triage->tests.values.items[*test]));
	for (size_t i = 0; i < triage->axes.count; i++)
		json_append(by, spread_to_json(&cause->spreads[i]));

	json_set(json, "title", json_text(cause->failure->title));
	json_set(json, "count", json_count(cause->runs.count));
	json_set(json, "group", json_text(cause->failure->group));
	json_set(json, "kind", json_text(cause->failure->kind));
	json_set(json, "type", json_text(cause->failure->type));
	json_set(json, "diagnosis", json_text(cause->diagnosis));
	json_set(json, "stability", measured_to_json(&cause->measured));
	json_set_count(json, "verified", cause->measured.verified);
	json_set_count(json, "self_contained", cause->measured.self_contained);
	json_set(json, "bisected_to", json_text(cause->measured.commit));
	json_set(json, "history", json_incref(cause->history));
	json_set(json, "shortest", json_text(run_path(cause->shortest)));
	json_set(json, "replay", json_text(command));
	cause_list_left_out(cause, &left_out);
	json_set(json, "left_out", json_texts(&left_out));
	json_set(json, "by", by);
	json_set(json, "tests", tests);
	json_set(json, "records", records);
	json_set(json, "failures", occurrences_to_json(triage, cause));
	json_set(json, "flaky", json_boolean(cause_is_flaky(cause)));
	json_set(json, "new", json_boolean(cause_is_new(triage, cause)));
	json_set(json, "quarantined", json_boolean(cause_is_quarantined(cause)));
	return json;
}

json_t *report_json(const struct triage *triage)
{
	const struct regression *regression = triage->regression;
	json_t *counts = json_pack("{s:o}", "runs", json_count(regression->runs.count));
	json_t *groups = json_array();
	json_t *infrastructure = json_array();
	json_t *damaged = json_array();

	for (enum run_status status = 0; status < RUN_STATUS_COUNT; status++)
		json_set(counts, run_status_name(status),
			 json_count(regression_count(regression, status)));
	vec_foreach(cause, &triage->causes)
		json_append(cause->infrastructure ? infrastructure : groups,
			    cause_to_json(triage, cause));
	vec_foreach(record, &regression->damaged)
		json_append(damaged, json_pack("{s:o, s:o}", "record", json_text(record->dir),
					       "error", json_text(record->error)));
	return json_pack("{s:o, s:o, s:o, s:o, s:o}", "root", json_text(regression->root), "counts",
			 counts, "groups", groups, "infrastructure", infrastructure, "damaged",
			 damaged);
}
