#include "analyze/triage/history_note.h"

#include "analyze/history/lookup.h"
#include "base/text.h"

int triage_add_history(struct triage *triage, const char *path, struct error *err)
{
	cleanup_strv struct strv groups = { 0 };

	vec_foreach(cause, &triage->causes)
		strv_push(&groups, cause->shortest->group);
	int r = history_lookup(path, &groups, &triage->history, err);

	vec_foreach(cause, &triage->causes)
		cause->history = json_object_get(triage->history, cause->shortest->group);
	return r;
}

const char *history_status_word(const json_t *entry)
{
	const char *status = json_get_string(entry, "status");

	if (!status)
		return "new";
	return str_equal(status, "fixed") ? "returned" : status;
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

	if (str_equal(pattern, "unstable"))
		return xstrdup("comes and goes");
	if (good && bad)
		return xasprintf("began between %.10s and %.10s", good, bad);
	return NULL;
}

char *history_note(const json_t *entry)
{
	cleanup_free char *pattern = history_pattern_note(entry);
	cleanup_free char *state = history_state_note(entry);
	struct buf note = { 0 };

	buf_add_str(&note, history_status_word(entry));
	if (pattern)
		buf_printf(&note, ", %s", pattern);
	if (state)
		buf_printf(&note, ", %s", state);
	return buf_take(&note);
}
