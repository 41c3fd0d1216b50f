#include "runner/view/experiment.h"

#include "analyze/reports/stats/rate.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "runner/cli/terminal.h"

char *tally_describe(const struct tally *tally)
{
	if (tally->others == 0)
		return xasprintf("%zu of %zu", tally->hits, tally_total(tally));
	return xasprintf("%zu of %zu; %zu failed in another way", tally->hits, tally_total(tally),
			 tally->others);
}

json_t *tally_to_json(const struct tally *tally)
{
	struct interval interval = rate_interval(tally->hits, tally_total(tally));

	return json_pack("{s:I, s:I, s:I, s:I, s:[f, f]}", "replays",
			 (json_int_t)tally_total(tally), "reproduced", (json_int_t)tally->hits,
			 "passed", (json_int_t)tally->passes, "different",
			 (json_int_t)tally->others, "interval", interval.low, interval.high);
}

json_t *experiment_blocking_drift(const struct experiment *experiment)
{
	json_t *blocking = json_array();
	json_t *item;
	size_t i;

	if (experiment->standing == STANDING_REPRODUCED)
		return blocking;
	json_array_foreach(json_object_get(experiment->report, "drift"), i, item)
		if (str_equal(json_get_string(item, "severity"), severity_name(SEVERITY_BLOCKING)))
			json_array_append(blocking, item);
	return blocking;
}

json_t *experiment_to_json(const struct experiment *experiment, const char *verdict)
{
	json_t *json = json_object();

	if (experiment->standing != STANDING_REPRODUCED)
		verdict = experiment->standing == STANDING_INCONCLUSIVE ? "inconclusive"
									: "not-reproduced";
	json_set(json, "verdict", json_string(verdict));
	json_set(json, "complete", json_boolean(!experiment->cut_short));
	json_set(json, "title", json_text(experiment->loaded->analysis.title));
	json_set_count(json, "replays", experiment->pool->replays);
	json_set(json, "baseline", tally_to_json(&experiment->baseline));
	json_set(json, "notes", json_texts(&experiment->notes));
	return json;
}

void view_experiment_failure(const struct experiment *experiment)
{
	cleanup_free char *title =
		text_clipped(experiment->loaded->analysis.title, terminal_width() - 16);

	say_field("failure", "%s", title);
}

void view_experiment_standing(const struct experiment *experiment)
{
	cleanup_json json_t *blocking = experiment_blocking_drift(experiment);
	cleanup_free char *tally = tally_describe(&experiment->baseline);
	cleanup_free char *run = shell_quote(experiment->loaded->path);
	json_t *item;
	size_t i;

	if (experiment->standing == STANDING_INCONCLUSIVE)
		say(STYLE_NOTICE, "inconclusive");
	else
		say(STYLE_BAD, "not reproduced");
	say(STYLE_PLAIN, ": the record did not fail in the same way here (%s)\n", tally);
	view_experiment_failure(experiment);
	if (experiment->report)
		say_field("replay", "%s", json_get_string(experiment->report, "reason") ?: "");
	json_array_foreach(blocking, i, item)
		say_field("suspect", "%s %s was %s, and here it is %s",
			  json_get_string(item, "what"), json_get_string(item, "name"),
			  json_get_string(item, "recorded") ?: "absent",
			  json_get_string(item, "replayed") ?: "absent");
	say_field("next", "refail replay %s", run);
	if (experiment->standing == STANDING_NOT_REPRODUCED)
		say_field("", "refail stability %s -n 100 --load", run);
}

void view_experiment_notes(const struct experiment *experiment)
{
	size_t replays = experiment->pool->replays;

	strv_foreach(note, &experiment->notes)
		say_field("note", "%s", note);
	if (!experiment->cut_short)
		say_field("replays", "%zu", replays);
	else
		say_field("replays", "%zu, until %s; this is the best answer so far", replays,
			  interrupt_pending() ? "it was interrupted" : "the time budget was spent");
}
