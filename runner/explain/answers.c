#include "runner/explain/answers.h"

#include <inttypes.h>

#include "base/path.h"
#include "base/text.h"
#include "capture/git/git.h"
#include "capture/record/suspects.h"
#include "replay/cases/only.h"
#include "runner/explain/cause.h"

#define MOST_ITEMS 3
#define MOST_WORDS 6
#define MOST_STORY_LINES 6
#define SUSPECTS_WIDTH 56

#define NO_FAILURE "unknown: the failure did not come back for this step"

#define add_line(lines, ...) strv_push_owned(lines, xasprintf(__VA_ARGS__))

static const char *text_at(const json_t *object, const char *key)
{
	return json_get_string(object, key) ?: "";
}

/* "a b c and 4 more" */
static char *list_words(const json_t *array)
{
	cleanup_strv struct strv words = { 0 };

	for (size_t i = 0; i < MIN_OF(json_array_size(array), MOST_WORDS); i++)
		strv_push(&words, json_string_value(json_array_get(array, i)) ?: "");
	if (json_array_size(array) > MOST_WORDS)
		add_line(&words, "and %zu more", json_array_size(array) - MOST_WORDS);
	return strv_join(&words, " ");
}

static void add_record(struct strv *lines, const json_t *result, const char *what)
{
	cleanup_free char *dir = path_for_display(text_at(result, "record"));

	if (json_get_string(result, "record"))
		add_line(lines, "the %s record is %s", what, dir);
}

static void add_no_answer(const json_t *result, struct strv *lines)
{
	strv_push(lines, json_get_bool(result, "complete")
				 ? NO_FAILURE
				 : "unknown: give more time with --time-budget");
}

static void add_blocking_drift(const json_t *drift, struct strv *lines)
{
	const json_t *item;
	size_t shown = 0;
	size_t i;

	json_array_foreach(drift, i, item) {
		cleanup_free char *name = path_for_display(text_at(item, "name"));

		if (str_equal(text_at(item, "severity"), "blocking") && shown++ < MOST_ITEMS)
			add_line(lines, "%s %s was %s, and here it is %s", text_at(item, "what"),
				 name, json_get_string(item, "recorded") ?: "absent",
				 json_get_string(item, "replayed") ?: "absent");
	}
}

static void add_other_cases(const struct analysis *analysis, struct strv *lines)
{
	cleanup_strv struct strv cases = { 0 };

	cases_list_failed(analysis, &cases);
	if (cases.count < 2)
		return;
	cleanup_free char *second = shell_quote(cases.items[1]);

	add_line(lines, "%zu test cases failed; to follow one, add --only %s", cases.count, second);
}

static void describe_replay(const struct investigation *investigation, const json_t *result,
			    struct strv *lines)
{
	const struct analysis *analysis = &investigation->loaded->analysis;
	const json_t *drift = json_object_get(result, "drift");
	cleanup_free char *suspects = suspects_summarize(drift, SUSPECTS_WIDTH);

	if (investigation->forced_facts) {
		add_line(lines, "yes, with the recorded %s", investigation->forced_facts);
	} else if (step_says(investigation, STEP_REPLAY, "reproduced")) {
		strv_push(lines, "yes");
	} else if (investigation_reproduced(investigation)) {
		strv_push(lines, "yes, though not in the first replay");
	} else if (step_says(investigation, STEP_PIN, "pinned")) {
		strv_push(lines, "only when it is pinned");
	} else {
		add_line(lines, "no, the replay's verdict is %s", text_at(result, "verdict"));
		add_blocking_drift(drift, lines);
		if (suspects)
			add_line(lines, "suspects: %s", suspects);
	}
	if (analysis->infrastructure)
		add_line(lines, "the log points to the infrastructure: %s",
			 analysis->infrastructure->title);
	add_other_cases(analysis, lines);
}

static void describe_stability(const struct investigation *investigation, const json_t *result,
			       struct strv *lines)
{
	const json_t *interval = json_object_get(result, "interval");
	int64_t replays = json_get_integer(result, "replays");
	int64_t hits = json_get_integer(result, "reproduced");
	double low = 100 * json_number_value(json_array_get(interval, 0));
	double high = 100 * json_number_value(json_array_get(interval, 1));

	if (step_says(investigation, STEP_STABILITY, "stable"))
		add_line(lines, "yes: it failed in %" PRId64 " of %" PRId64 " replays", hits,
			 replays);
	else if (interval && hits > 0)
		add_line(lines,
			 "no, flaky: it failed in %" PRId64 " of %" PRId64
			 " replays (95%% interval %.0f%% to %.0f%%)",
			 hits, replays, low, high);
	else if (interval)
		add_line(lines,
			 "not once in %" PRId64 " replays, which allows a flake of up to %.0f%%",
			 replays, high);
	else
		strv_push(lines, text_at(result, "conclusion"));
}

static void describe_pin(const struct investigation *investigation, const json_t *result,
			 struct strv *lines)
{
	const json_t *story = json_object_get(result, "explanation");
	size_t count = json_array_size(story);

	(void)investigation;
	add_line(lines, "%s: %s", text_at(result, "verdict"), text_at(result, "reason"));
	for (size_t i = 0; i < MIN_OF(count, MOST_STORY_LINES); i++)
		strv_push(lines, json_string_value(json_array_get(story, i)) ?: "");
	if (count > MOST_STORY_LINES)
		add_line(lines, "and %zu more step%s", count - MOST_STORY_LINES,
			 plural(count - MOST_STORY_LINES));
	add_record(lines, result, "pinned");
}

static char *counts_at(const json_t *cause, const char *key)
{
	const json_t *tally = json_object_get(cause, key);

	return xasprintf("%" PRId64 " of %" PRId64, json_get_integer(tally, "reproduced"),
			 json_get_integer(tally, "replays"));
}

static void add_flake_source(const json_t *cause, struct strv *lines)
{
	cleanup_free char *with = counts_at(cause, "changed");
	cleanup_free char *without = counts_at(cause, "unchanged");

	add_line(lines, "%s: %s fail, against %s as recorded", text_at(cause, "change"), with,
		 without);
}

static bool are_inseparable(const json_t *a, const json_t *b)
{
	return json_get_bool(a, "inseparable") && json_get_bool(b, "inseparable") &&
	       json_get_integer(a, "set") == json_get_integer(b, "set");
}

/* What its counts were taken with: the cause's state, or that of all that cannot be parted from it.
 */
static char *state_counted(const json_t *why, const json_t *cause, bool failing)
{
	cleanup_strv struct strv states = { 0 };
	const json_t *other;
	size_t i;

	json_array_foreach(json_object_get(why, "causes"), i, other)
		if (other == cause || are_inseparable(cause, other))
			strv_push_owned(&states, cause_describe_state(why, other, failing));
	return strv_join(&states, " and ");
}

static void add_difference(const json_t *why, const json_t *cause, struct strv *lines)
{
	cleanup_free char *failing = state_counted(why, cause, true);
	cleanup_free char *passing = state_counted(why, cause, false);
	cleanup_free char *with = counts_at(cause, "with");
	cleanup_free char *without = counts_at(cause, "without");
	cleanup_free char *line =
		xasprintf("%s: %s fail, against %s with %s", failing, with, without, passing);

	strv_push_unique(lines, line);
	if (json_get_string(cause, "threshold_text"))
		add_line(lines, "it %s", text_at(cause, "threshold_text"));
}

static void add_code_changes(const json_t *changes, struct strv *lines)
{
	const json_t *commits = json_object_get(changes, "commits");
	cleanup_free char *sources = list_words(json_object_get(changes, "sources"));
	size_t count = (size_t)json_get_integer(changes, "commit_count");

	if (*sources)
		add_line(lines, "changed sources: %s", sources);
	for (size_t i = 0; i < MIN_OF(json_array_size(commits), MOST_ITEMS); i++) {
		const json_t *commit = json_array_get(commits, i);
		const char *id = text_at(commit, "commit");
		const char *function = text_at(commit, "function");

		add_line(lines, "commit %.*s%s%s: %s", git_short_length(id), id,
			 *function ? " changes " : "", function, text_at(commit, "subject"));
	}
	if (count > MOST_ITEMS)
		add_line(lines, "and %zu more commit%s between the two runs", count - MOST_ITEMS,
			 plural(count - MOST_ITEMS));
}

static void describe_why(const struct investigation *investigation, const json_t *result,
			 struct strv *lines)
{
	const json_t *causes = json_object_get(result, "causes");
	const char *passing = json_get_string(result, "passing");
	size_t count = json_array_size(causes);

	for (size_t i = 0; i < MIN_OF(count, MOST_ITEMS); i++) {
		const json_t *cause = json_array_get(causes, i);

		if (str_equal(text_at(cause, "kind"), "chance"))
			add_flake_source(cause, lines);
		else if (str_equal(text_at(cause, "kind"), "difference"))
			add_difference(result, cause, lines);
	}
	if (count > MOST_ITEMS)
		add_line(lines, "and %zu more", count - MOST_ITEMS);
	if (lines->count == 0 && step_says(investigation, STEP_WHY, "unexplained"))
		add_line(lines, "no %s that differs from %s",
			 passing ? "argument or setting" : "setting or file",
			 passing ?: "your shell's");
	else if (lines->count == 0)
		add_no_answer(result, lines);
	add_code_changes(json_object_get(result, "changes"), lines);
}

static void add_input(const json_t *input, struct strv *lines)
{
	const json_t *bytes = json_object_get(input, "bytes");
	const char *path = text_at(input, "path");
	cleanup_free char *before = format_size((uint64_t)json_get_integer(bytes, "before"));
	cleanup_free char *after = format_size((uint64_t)json_get_integer(bytes, "after"));

	add_line(lines, "%s cut from %s to %s",
		 str_equal(path, "-") ? "standard input" : path_basename(path), before, after);
}

static void describe_minimum(const struct investigation *investigation, const json_t *result,
			     struct strv *lines)
{
	const json_t *files = json_object_get(result, "files");
	cleanup_strv struct strv argv = { 0 };

	if (!step_says(investigation, STEP_MINIMIZE, "minimized")) {
		add_no_answer(result, lines);
		return;
	}
	json_to_strv(json_object_get(result, "argv"), &argv);
	cleanup_free char *variables = list_words(json_object_get(result, "env"));
	cleanup_free char *decisive = list_words(json_object_get(result, "passes_without"));

	strv_push_owned(lines, shell_join(&argv));
	if (*decisive)
		add_line(lines, "it passes without %s%s",
			 json_array_size(json_object_get(result, "passes_without")) > 1
				 ? "any one of "
				 : "",
			 decisive);
	if (*variables)
		add_line(lines, "of the environment it keeps %s", variables);
	for (size_t i = 0; i < MIN_OF(json_array_size(files), MOST_ITEMS); i++)
		add_input(json_array_get(files, i), lines);
	add_record(lines, result,
		   json_get_bool(result, "complete") ? "minimized" : "partly minimized");
}

static void describe_bisection(const struct investigation *investigation, const json_t *result,
			       struct strv *lines)
{
	static const struct {
		const char *verdict;
		const char *words;
	} endings[] = {
		{ "range", "one of several that could not be tested" },
		{ "unfinished",
		  "unfinished; run it again to resume, or give more with --time-budget" },
		{ "bad-passes", "unknown: a clean build of the recorded commit does not fail" },
		{ "good-fails", "unknown: the good commit fails too; give an earlier --good" },
		{ "bad-untestable",
		  "unknown: the recorded commit cannot be tested; check --build" },
		{ "good-untestable",
		  "unknown: the good commit cannot be tested; give another --good" },
	};
	const char *commit = text_at(result, "commit");

	array_foreach(ending, endings) {
		if (step_says(investigation, STEP_BISECT, ending->verdict)) {
			strv_push(lines, ending->words);
			return;
		}
	}
	add_line(lines, "%.*s %s", git_short_length(commit), commit, text_at(result, "subject"));
}

static void describe_ranking(const struct investigation *investigation, const json_t *result,
			     struct strv *lines)
{
	const json_t *ranking = json_object_get(result, "ranking");
	int64_t tied = json_get_integer(json_array_get(ranking, 0), "last_rank");

	(void)investigation;
	for (size_t i = 0; i < MIN_OF(json_array_size(ranking), MOST_ITEMS); i++) {
		const json_t *line = json_array_get(ranking, i);
		cleanup_free char *source = str_trimmed(text_at(line, "source"));

		add_line(lines, "%s:%" PRId64 " in %s: %s", text_at(line, "file"),
			 json_get_integer(line, "line"), text_at(line, "function"), source);
	}
	if (lines->count == 0)
		strv_push(lines, NO_FAILURE);
	else if (json_get_integer(result, "passing") == 0)
		strv_push(lines, "this is a guess: record passing tests beside it to compare with");
	else if (tied > MOST_ITEMS)
		add_line(lines, "%" PRId64 " lines share the first place", tied);
}

static const struct {
	const char *label;
	void (*describe)(const struct investigation *, const json_t *result, struct strv *lines);
} answers[STEP_COUNT] = {
	[STEP_REPLAY] = { "comes back", describe_replay },
	[STEP_STABILITY] = { "stable", describe_stability },
	[STEP_PIN] = { "race", describe_pin },
	[STEP_WHY] = { "needs", describe_why },
	[STEP_MINIMIZE] = { "least", describe_minimum },
	[STEP_BISECT] = { "commit", describe_bisection },
	[STEP_LOCALIZE] = { "lines", describe_ranking },
};

const char *answer_label(enum step_kind kind)
{
	return answers[kind].label;
}

void answer_describe(const struct investigation *investigation, enum step_kind kind,
		     struct strv *lines)
{
	answers[kind].describe(investigation, step_result(investigation, kind), lines);
}
