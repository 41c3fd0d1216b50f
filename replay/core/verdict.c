#include "replay/core/verdict.h"

#include "base/path.h"
#include "base/text.h"

#define REPORT_FORMAT 1

static const char *const verdict_names[] = {
	[VERDICT_REPRODUCED] = "reproduced",
	[VERDICT_PASSED] = "passed",
	[VERDICT_DIFFERENT] = "different",
	[VERDICT_INCONCLUSIVE] = "inconclusive",
};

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

	if (!replay->faithful)
		return xasprintf(
			"it did not reproduce, but the replay was not faithful: %s%s%s could not be restored",
			first->what, str_equal(first->what, first->name) ? "" : " ",
			str_equal(first->what, first->name) ? "" : first->name);
	if (replay->analysis.failed && replay->analysis.infrastructure)
		return xasprintf("the replay ran into an infrastructure error: %s",
				 replay->analysis.infrastructure->title);
	if (replay->comparison.injection_missed)
		return xstrdup("a fault that was injected in the recorded run did not fire");
	return NULL;
}

/* A run that lacks its program or an input is apt to exit 1 in silence, for a reason of its own. */
static char *doubt_about_likeness(const struct replay *replay)
{
	static const char *const vital[] = { "program",	   "library",  "file", "stdin",
					     "descriptor", "terminal", NULL };

	if (replay->comparison.basis != BASIS_STATUS || !replay->analysis.failed)
		return NULL;
	vec_foreach(item, &replay->drift)
		if (item->severity == SEVERITY_BLOCKING && str_in(item->what, vital))
			return xasprintf(
				"only the way the runs ended agrees, and %s %s could not be restored",
				item->what, item->name);
	return NULL;
}

void verdict_decide(const struct loaded_record *loaded, struct replay *replay)
{
	drift_sort(&replay->drift);
	replay->faithful = !drift_blocks(&replay->drift);
	char *doubt = loaded->record.legacy	? NULL
		      : replay->comparison.same ? doubt_about_likeness(replay)
						: doubt_about(replay);

	if (doubt)
		replay->verdict = VERDICT_INCONCLUSIVE;
	else if (replay->comparison.same)
		replay->verdict = VERDICT_REPRODUCED;
	else if (loaded->analysis.failed && !replay->analysis.failed)
		replay->verdict = VERDICT_PASSED;
	else
		replay->verdict = VERDICT_DIFFERENT;
	str_replace(&replay->reason, doubt ? doubt : xstrdup(replay->comparison.reason));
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
	json_set(json, "out", json_text(replay->record.dir));
	json_set(json, "namespace", json_boolean(replay->in_namespace));
	json_set(json, "duration", json_real(replay->record.duration));
	json_set(json, "drift", drift_to_json(&replay->drift));
	json_set(json, "unsettled", json_boolean(replay->is_unsettled));
	json_set(json, "pinned_seeds", json_texts(&replay->pinned_seeds));
	json_set(json, "notes", json_texts(&replay->notes));
	json_set(json, "recorded", analysis_to_json(&loaded->analysis));
	json_set(json, "replayed", analysis_to_json(&replay->analysis));
	return json;
}
