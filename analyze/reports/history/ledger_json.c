#include "analyze/reports/history/ledger.h"
#include "base/clock.h"

static json_t *night_to_json(const struct ledger *ledger, size_t night)
{
	if (night == NO_NIGHT)
		return json_null();
	const struct night *facts = &ledger->nights.items[night];

	return json_pack("{s:o, s:o, s:I}", "date", json_text(facts->date), "commit",
			 json_text(facts->commit), "started_ns", (json_int_t)facts->started_ns);
}

static json_t *strip_to_json(const struct ledger *ledger, const struct trend *trend)
{
	json_t *strip = json_array();

	for (size_t night = ledger_strip_start(ledger); night < ledger->nights.count; night++) {
		json_t *cell = night_to_json(ledger, night);

		json_set_count(cell, "failed", trend->tallies[night].failed);
		json_set_count(cell, "passed", trend->tallies[night].passed);
		json_append(strip, cell);
	}
	return strip;
}

static json_t *events_to_json(const struct history_entry *entry)
{
	json_t *events = json_array();

	vec_foreach(event, &entry->events) {
		cleanup_free char *time = format_utc(event->time_ns);

		json_append(events,
			    json_pack("{s:s, s:o, s:o}", "time", time, "what",
				      json_text(event->what), "value", json_text(event->value)));
	}
	return events;
}

json_t *history_entry_to_json(const struct ledger *ledger, const struct history_entry *entry)
{
	const struct trend *trend = &entry->trend;
	json_t *json = json_object();

	json_set(json, "id", json_integer(entry->id));
	json_set(json, "title", json_text(entry->title));
	json_set(json, "kind", json_text(entry->kind));
	json_set(json, "type", json_text(entry->type));
	json_set(json, "groups", json_texts(&entry->keys));
	json_set(json, "tests", json_texts(&entry->tests));
	json_set(json, "cases", json_texts(&entry->cases));
	json_set(json, "record", json_text(entry->record));

	json_set(json, "status", json_text(trend_status_name(trend->status)));
	json_set(json, "pattern", json_text(trend_pattern_name(trend->pattern)));
	json_set(json, "only_with", json_texts(&trend->only_with));
	json_set_count(json, "failed", trend->total.failed);
	json_set_count(json, "passed", trend->total.passed);
	json_set(json, "first_seen", night_to_json(ledger, trend->first_seen));
	json_set(json, "last_seen", night_to_json(ledger, trend->last_seen));
	json_set(json, "last_good", night_to_json(ledger, trend->last_good));
	json_set(json, "first_bad", night_to_json(ledger, trend->first_bad));
	json_set(json, "passing_since", night_to_json(ledger, trend->passing_since));

	json_set(json, "state", json_text(entry->state));
	json_set(json, "owner", json_text(entry->owner));
	json_set(json, "report", json_text(entry->report));
	json_set(json, "patch", json_text(entry->patch));
	json_set(json, "fix_commit", json_text(entry->fix_commit));
	json_set(json, "fix_confirmed", json_boolean(history_entry_is_confirmed(entry)));
	json_set(json, "quarantine", json_text(entry->quarantine));
	json_set(json, "duplicate_of",
		 entry->duplicate_of ? json_integer(entry->duplicate_of) : json_null());
	json_set(json, "bisection", entry->bisection ? json_incref(entry->bisection) : json_null());
	json_set(json, "events", events_to_json(entry));
	json_set(json, "nights", strip_to_json(ledger, trend));
	return json;
}
