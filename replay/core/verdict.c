#include "replay/core/verdict.h"
#include "replay/core/pinned.h"

#include "base/path.h"
#include "base/text.h"
#include "replay/sandbox/effects.h"

#define REPORT_FORMAT 1

static const char *const verdict_names[] = {
	[VERDICT_REPRODUCED] = "reproduced",
	[VERDICT_PASSED] = "passed",
	[VERDICT_DIFFERENT] = "different",
	[VERDICT_INCONCLUSIVE] = "inconclusive",
};

static const struct class_row {
	const char *name;
	enum verdict verdict;
} classes[] = {
	[TRIAL_UNFAITHFUL] = { "unfaithful", VERDICT_INCONCLUSIVE },
	[TRIAL_SAME] = { "same", VERDICT_REPRODUCED },
	[TRIAL_PASS] = { "pass", VERDICT_PASSED },
	[TRIAL_SKIP] = { "skip", VERDICT_INCONCLUSIVE },
	[TRIAL_OTHER] = { "other", VERDICT_DIFFERENT },
};

enum trial_class trial_class_from_name(const char *name)
{
	array_foreach(row, classes)
		if (str_equal(name, row->name))
			return (enum trial_class)(row - classes);
	return TRIAL_UNFAITHFUL;
}

const char *verdict_name(enum verdict verdict)
{
	return verdict_names[verdict];
}

bool verdict_from_name(const char *name, enum verdict *ret)
{
	for (size_t i = 0; i < ARRAY_SIZE(verdict_names); i++) {
		if (str_equal(name, verdict_names[i])) {
			*ret = (enum verdict)i;
			return true;
		}
	}
	return false;
}

/* Why a replay that did not reproduce proves nothing, or NULL. */
static char *doubt_about(const struct replay *replay)
{
	const struct drift_item *first = replay->drift.items;

	if (!replay->faithful && str_equal(first->what, DRIFT_FAULT))
		return xstrdup("a fault that was injected in the recorded run did not fire");
	if (!replay->faithful && str_equal(first->what, DRIFT_SANDBOX))
		return xasprintf("it did not reproduce, but the sandbox got in its way at %s",
				 first->name);
	if (!replay->faithful)
		return xasprintf(
			"it did not reproduce, but the replay was not faithful: %s%s%s could not be restored",
			first->what, str_equal(first->what, first->name) ? "" : " ",
			str_equal(first->what, first->name) ? "" : first->name);
	if (replay->analysis.failed && replay->analysis.infrastructure)
		return xasprintf("the replay ran into an infrastructure error: %s",
				 replay->analysis.infrastructure->title);

	return NULL;
}

/*
 * Why a replay that looks the same proves nothing, or NULL. A run that lacks an input is apt to
 * fail for that reason, in silence or with its wrapper's usual words. Only a stack rules that out.
 */
static char *doubt_about_likeness(const struct replay *replay)
{
	static const char *const vital[] = { "program",	   "library",  "file", "stdin",
					     "descriptor", "terminal", "log",  NULL };
	const struct finding *finding = replay->comparison.finding_b;

	if (!replay->analysis.failed || (finding && finding->stacks.count > 0))
		return NULL;
	vec_foreach(item, &replay->drift) {
		if (item->severity != SEVERITY_BLOCKING)
			continue;
		if (item->was_lacking)
			return xasprintf(
				"it failed alike, but without %s, which the recorded run had",
				item->name);
		if (replay->comparison.basis == BASIS_STATUS && str_in(item->what, vital))
			return xasprintf(
				"only the way the runs ended agrees, and %s %s could not be restored",
				item->what, item->name);
	}
	return NULL;
}

static enum trial_class class_of(const struct loaded_record *loaded, const struct replay *replay,
				 char **ret_reason)
{
	bool is_same = replay->comparison.same;

	if (!loaded->record.legacy)
		*ret_reason = is_same ? doubt_about_likeness(replay) : doubt_about(replay);
	if (*ret_reason)
		return TRIAL_UNFAITHFUL;
	if (is_same)
		return TRIAL_SAME;
	if (replay->comparison.not_run || replay->analysis.skipped) {
		*ret_reason = xasprintf("%s, which says nothing about the failure",
					replay->comparison.not_run ?: "the test was skipped");
		return TRIAL_SKIP;
	}
	return loaded->analysis.failed && !replay->analysis.failed ? TRIAL_PASS : TRIAL_OTHER;
}

void verdict_decide(const struct loaded_record *loaded, struct replay *replay)
{
	char *reason = NULL;

	drift_sort(&replay->drift);
	replay->faithful = !drift_blocks(&replay->drift);
	replay->class = class_of(loaded, replay, &reason);
	replay->verdict = classes[replay->class].verdict;
	str_replace(&replay->reason, reason ?: xstrdup(replay->comparison.reason));
}

json_t *replay_to_json(const struct loaded_record *loaded, const struct replay *replay)
{
	cleanup_free char *record = path_resolve(loaded->path);
	json_t *json = json_pack("{s:i, s:s}", "format", REPORT_FORMAT, "verdict",
				 verdict_name(replay->verdict));

	comparison_add_to_json(&replay->comparison, json);
	json_set(json, "reason", json_text(replay->reason));
	json_set(json, "faithful", loaded->record.legacy ? NULL : json_boolean(replay->faithful));
	json_set(json, "record", json_text(record));
	json_set(json, "only", json_text(loaded->only));
	json_set(json, "out", json_text(replay->record.dir));
	json_set(json, "namespace", json_boolean(replay->in_namespace));
	json_set(json, "duration", json_real(replay->record.duration));
	json_set(json, "drift", drift_to_json(&replay->drift));
	json_set(json, "class", json_string(classes[replay->class].name));
	json_set(json, "watched", json_boolean(replay->was_watched));
	json_set(json, "unsettled", json_boolean(!replay->was_watched && !replay->faithful));
	json_set(json, "pinned_seeds", json_texts(&replay->pinned_seeds));
	if (pin_is_set(&replay->record.pin))
		json_set(json, "pin", fields_to_json(&pin_type, &replay->record.pin));
	if (replay->search.tried)
		json_set(json, "search",
			 pinned_search_to_json(&loaded->record.pin.search, &replay->search));
	json_set(json, "notes", json_texts(&replay->notes));
	json_set(json, "recorded", analysis_to_json(&loaded->analysis));
	json_set(json, "replayed", analysis_to_json(&replay->analysis));
	return json;
}
