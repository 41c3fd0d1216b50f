#include "analyze/reports/triage/history_note.h"

#include "analyze/reports/history/lookup.h"
#include "analyze/reports/triage/gate.h"
#include "base/text.h"

static int64_t night_started_ns(const json_t *entry, const char *night)
{
	return json_get_integer(json_object_get(entry, night), "started_ns");
}

/* 0 if its records do not say. */
static int64_t last_failure_ns(const struct triage *triage, const struct cause *cause)
{
	int64_t last = 0;

	vec_foreach(index, &cause->runs)
		last = MAX_OF(last, triage_run(triage, *index)->started_ns);
	return last;
}

/* The regression may be older than the history's latest night, or not in the history yet. */
static const char *status_of(const json_t *entry, int64_t failed_ns)
{
	const char *status = json_get_string(entry, "status");

	if (!status)
		return "new";
	if (!str_equal(status, "fixed"))
		return status;
	return failed_ns && failed_ns < night_started_ns(entry, "passing_since") ? "fixed since"
										 : "returned";
}

/* The history's bisection explains the failures of its latest spell only. */
static bool is_of_latest_spell(const json_t *entry, int64_t failed_ns)
{
	int64_t end = night_started_ns(entry, "passing_since");

	return failed_ns >= night_started_ns(entry, "last_good") && (!end || failed_ns < end);
}

/* Of the entries of its failures, one that is no duplicate. */
static json_t *choose_entry(const struct cause *cause)
{
	json_t *entry = cause->occurrences.items[0].history;

	vec_foreach(occurrence, &cause->occurrences)
		if (!entry || (occurrence->history && json_get_integer(entry, "duplicate_of")))
			entry = occurrence->history;
	return entry;
}

static void take_entry(const struct triage *triage, struct cause *cause)
{
	json_t *entry = choose_entry(cause);
	const char *culprit = json_get_string(json_object_get(entry, "bisection"), "commit");
	int64_t failed_ns = last_failure_ns(triage, cause);

	cause->history = entry;
	cause->history_status = status_of(entry, failed_ns);
	if (!cause->measured.commit && is_of_latest_spell(entry, failed_ns))
		cause->measured.commit = xstrdup_or_null(culprit);
}

int triage_add_history(struct triage *triage, const char *path, struct error *err)
{
	size_t count = triage->occurrences.count;
	cleanup_free struct failure *failures = xcalloc(count, sizeof(*failures));

	for (size_t i = 0; i < count; i++) {
		const struct occurrence *occurrence = &triage->occurrences.items[i];

		failures[i] = (struct failure){ .group = occurrence->failure->group,
						.title = occurrence->failure->title,
						.test = triage_run(triage, occurrence->run)->name };
	}
	int r = history_lookup(path, failures, count, &triage->history, err);

	if (r < 0)
		return r;
	for (size_t i = 0; i < count; i++) {
		struct occurrence *occurrence = &triage->occurrences.items[i];
		json_t *entry = json_array_get(triage->history, i);

		if (json_is_object(entry) && !triage_run(triage, occurrence->run)->infrastructure)
			occurrence->history = entry;
	}
	triage_regroup(triage);
	vec_foreach(cause, &triage->causes)
		take_entry(triage, cause);
	return 0;
}

char *history_state_note(const json_t *entry)
{
	const char *state = json_get_string(entry, "state");
	const char *owner = json_get_string(entry, "owner");

	if (!state || str_equal(state, "detected"))
		return NULL;
	if (!owner)
		return xstrdup(state);
	if (str_equal(state, "claimed"))
		return xasprintf("claimed by %s", owner);
	return xasprintf("%s, claimed by %s", state, owner);
}

static const char *night_name(const json_t *night)
{
	const char *commit = json_get_string(night, "commit");

	return commit ? commit : json_get_string(night, "date");
}

char *history_pattern_note(const json_t *entry)
{
	const char *pattern = json_get_string(entry, "pattern");
	const char *good = night_name(json_object_get(entry, "last_good"));
	const char *bad = night_name(json_object_get(entry, "first_bad"));
	bool is_irregular = str_equal(pattern, "unstable") || str_equal(pattern, "seed-dependent");

	if (str_equal(pattern, "one-off"))
		return xstrdup("one run failed, and the next passed");
	if (good && bad)
		return xasprintf("%s%sbegan between %.10s and %.10s", is_irregular ? pattern : "",
				 is_irregular ? ", " : "", good, bad);
	return is_irregular ? xstrdup(pattern) : NULL;
}

char *history_note(const struct cause *cause)
{
	const json_t *entry = cause->history;
	cleanup_free char *pattern = history_pattern_note(entry);
	cleanup_free char *state = history_state_note(entry);
	const char *quarantine = json_get_string(entry, "quarantine");
	struct buf note = { 0 };

	buf_add_str(&note, cause->history_status);
	if (pattern)
		buf_printf(&note, ", %s", pattern);
	if (state)
		buf_printf(&note, ", %s", state);
	if (quarantine)
		buf_printf(&note, ", %s %s",
			   cause_is_quarantined(cause) ? "quarantined until"
						       : "its quarantine ran to",
			   quarantine);
	return buf_take(&note);
}
