#include "runner/view/causes.h"

#include "base/path.h"
#include "base/text.h"
#include "runner/view/replay.h"

#define VERDICT_COUNT (VERDICT_INCONCLUSIVE + 1)
#define MOST_OUTPUTS_SHOWN 3

static const struct {
	const char *word;
	enum style style;
} todays[VERDICT_COUNT] = {
	[VERDICT_REPRODUCED] = { "still failing", STYLE_BAD },
	[VERDICT_PASSED] = { "fixed", STYLE_GOOD },
	[VERDICT_DIFFERENT] = { "changed", STYLE_NOTICE },
	[VERDICT_INCONCLUSIVE] = { "inconclusive", STYLE_NOTICE },
};

static const char *word_for(enum verdict verdict, bool is_todays)
{
	return is_todays ? todays[verdict].word : verdict_name(verdict);
}

static void print_cause(const struct cause_replay *result, bool is_todays)
{
	const struct cause *cause = result->cause;
	const json_t *replayed = json_object_get(result->report, "replayed");
	cleanup_free char *place = path_for_display(result->out ?: run_path(cause->shortest));

	say(STYLE_BOLD, "%s  ", cause->id);
	say(is_todays ? todays[result->verdict].style : verdict_style(result->verdict), "%s",
	    word_for(result->verdict, is_todays));
	say(STYLE_PLAIN, ": %s (%zu run%s)\n", cause->failure->title, cause->runs.count,
	    plural(cause->runs.count));
	if (result->verdict == VERDICT_DIFFERENT)
		say_field("now", "%s", json_get_string(replayed, "title") ?: "passed");
	if (result->verdict == VERDICT_DIFFERENT || result->verdict == VERDICT_INCONCLUSIVE)
		say_field("because", "%s", result->reason);
	say_field(result->out ? "replay" : "record", "%s", place);
	view_output_files(&result->outputs, MOST_OUTPUTS_SHOWN);
}

static void print_counts(const struct cause_replays *results, bool is_todays)
{
	size_t counts[VERDICT_COUNT] = { 0 };
	const char *separator = ":";

	vec_foreach(result, results)
		counts[result->verdict]++;
	say(STYLE_BOLD, "\n%zu cause%s", results->count, plural(results->count));
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
		if (counts[verdict] == 0)
			continue;
		say(STYLE_BOLD, "%s %zu %s", separator, counts[verdict],
		    word_for(verdict, is_todays));
		separator = ",";
	}
	say(STYLE_PLAIN, "\n");
}

void view_cause_replays(const struct triage *triage, const struct cause_replays *results,
			bool is_todays)
{
	size_t damaged = triage->regression->damaged.count;
	const char *stale_build = NULL;

	vec_foreach(result, results) {
		print_cause(result, is_todays);
		stale_build = stale_build ?: result->stale_build;
	}
	if (results->count > 0)
		print_counts(results, is_todays);
	else
		say(STYLE_PLAIN, "No test there has failed.\n");
	if (triage->infrastructure_causes > 0)
		say(STYLE_DIM, "Left out: %zu cause%s in the infrastructure.\n",
		    triage->infrastructure_causes, plural(triage->infrastructure_causes));
	if (damaged > 0)
		say(STYLE_NOTICE, "Left out: %zu damaged record%s; 'refail triage' names them.\n",
		    damaged, plural(damaged));
	view_stale_build(stale_build);
}
