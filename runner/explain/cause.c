#include "runner/explain/cause.h"

#include "base/path.h"
#include "base/text.h"
#include "capture/git/git.h"

static char *place_of(const json_t *thread_switch)
{
	const char *file = json_get_string(thread_switch, "file");
	const char *function = json_get_string(thread_switch, "function");
	cleanup_free char *place = format_place(file ? path_basename(file) : NULL,
						(long)json_get_integer(thread_switch, "line"));

	if (place && function)
		return xasprintf("%s in %s", place, function);
	return xstrdup_or_null(place ?: function);
}

/* The last switch that had to be forced, or else the last place where two threads stood at once. */
static char *describe_race(const json_t *switches)
{
	for (size_t i = json_array_size(switches); i-- > 0;) {
		const json_t *last = json_array_get(switches, i);
		const json_t *before = i > 0 ? json_array_get(switches, i - 1) : NULL;
		cleanup_free char *place = place_of(last);
		cleanup_free char *place_before = place_of(before);

		if (json_get_bool(last, "forced"))
			return place ? xasprintf("a race at %s", place) : xstrdup("a race");
		if (place && str_equal(place, place_before) &&
		    json_get_integer(last, "thread") != json_get_integer(before, "thread"))
			return xasprintf("likely a race: two threads meet at %s", place);
	}
	return NULL;
}

static char *describe_pinned(const struct investigation *investigation)
{
	const json_t *pin = step_result(investigation, STEP_PIN);
	const json_t *chance = json_array_get(json_object_get(pin, "chance"), 0);

	if (!json_get_string(pin, "record"))
		return NULL;
	char *race = describe_race(json_object_get(pin, "switches"));

	if (race || !json_get_string(chance, "value"))
		return race;
	return xasprintf("it fails by chance, as when %s", json_get_string(chance, "value"));
}

static char *describe_commit(const struct investigation *investigation)
{
	const json_t *bisect = step_result(investigation, STEP_BISECT);
	const char *commit = json_get_string(bisect, "commit");

	return commit ? xasprintf("commit %.*s brought it (%s)", git_short_length(commit), commit,
				  json_get_string(bisect, "subject") ?: "")
		      : NULL;
}

static char *describe_forced(const struct investigation *investigation)
{
	return investigation->forced_facts
		       ? xasprintf("it needs the recorded %s", investigation->forced_facts)
		       : NULL;
}

/* Of a file that both runs have, `why` gives the size and the digest, which tell a reader little.
 */
char *cause_describe_state(const json_t *why, const json_t *cause, bool failing)
{
	const char *other = json_get_string(why, "passing") ? "the passing run's" : "today's";

	if (!str_equal(json_get_string(cause, "factor"), "file") ||
	    !json_get_string(cause, "failing") || !json_get_string(cause, "passing"))
		return xstrdup(json_get_string(cause, failing ? "fails_with" : "passes_with"));
	return xasprintf("%s %s", failing ? "the recorded" : other,
			 path_basename(json_get_string(cause, "name")));
}

static void add_likely_change(const json_t *changes, struct buf *text)
{
	const json_t *commit = json_array_get(json_object_get(changes, "commits"), 0);
	const json_t *sources = json_object_get(changes, "sources");
	const char *id = json_get_string(commit, "commit");

	if (json_get_integer(changes, "commit_count") == 1)
		buf_printf(text, "; the runs differ by commit %.*s", git_short_length(id), id);
	else if (json_array_size(sources) > 0)
		buf_printf(text, "; %s%s changed", json_string_value(json_array_get(sources, 0)),
			   json_array_size(sources) > 1 ? " and other sources" : "");
}

/* Causes of one set act together, and each set is enough. */
static char *describe_differences(const struct investigation *investigation)
{
	const json_t *why = step_result(investigation, STEP_WHY);
	cleanup_buf struct buf text = { 0 };
	const json_t *cause;
	int64_t set = 0;
	size_t i;

	json_array_foreach(json_object_get(why, "causes"), i, cause) {
		if (!json_get_string(cause, "fails_with"))
			continue;
		cleanup_free char *state = cause_describe_state(why, cause, true);
		const char *joint = json_get_integer(cause, "set") == set ? " and " : ", or ";

		buf_printf(&text, "%s%s", text.length > 0 ? joint : "it fails with ", state);
		set = json_get_integer(cause, "set");
	}
	if (text.length == 0)
		return NULL;
	if (!step_says(investigation, STEP_BISECT, "found"))
		add_likely_change(json_object_get(why, "changes"), &text);
	return buf_take(&text);
}

static char *describe_flake_source(const struct investigation *investigation)
{
	const json_t *causes = json_object_get(step_result(investigation, STEP_WHY), "causes");
	const json_t *cause;
	size_t i;

	json_array_foreach(causes, i, cause)
		if (str_equal(json_get_string(cause, "kind"), "chance"))
			return xasprintf("it fails %s often with %s",
					 str_equal(json_get_string(cause, "effect"), "raises")
						 ? "more"
						 : "less",
					 json_get_string(cause, "change") ?: "");
	return NULL;
}

static char *describe_arguments(const struct investigation *investigation)
{
	const json_t *minimum = step_result(investigation, STEP_MINIMIZE);
	cleanup_strv struct strv words = { 0 };

	json_to_strv(json_object_get(minimum, "passes_without"), &words);
	cleanup_free char *quoted = shell_join(&words);

	return words.count > 0
		       ? xasprintf("it fails with the argument%s %s", plural(words.count), quoted)
		       : NULL;
}

char *cause_describe(const struct investigation *investigation)
{
	static char *(*const describers[])(const struct investigation *) = {
		describe_commit, describe_forced,	describe_differences,
		describe_pinned, describe_flake_source,
	};
	cleanup_strv struct strv clauses = { 0 };

	array_foreach(describe, describers) {
		char *clause = (*describe)(investigation);

		if (clause)
			strv_push_owned(&clauses, clause);
	}
	/* Most tests need their arguments, so those count only where nothing else decides. */
	return clauses.count > 0 ? strv_join(&clauses, "; ") : describe_arguments(investigation);
}
