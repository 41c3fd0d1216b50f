#include "runner/view/diagnosis.h"

#include <inttypes.h>

#include "analyze/reports/stats/rate.h"
#include "base/path.h"
#include "base/text.h"
#include "runner/cli/terminal.h"
#include "runner/view/experiment.h"

#define MOST_SUSPECTS_SHOWN 10
#define WIDEST_VALUE 160

struct view {
	const struct experiment *experiment;
	const struct diagnosis *diagnosis;
	const char *passing; /* "your shell", or a record */
};

static char *variable_state(const char *name, const char *value)
{
	cleanup_free char *quoted = value ? shell_quote(value) : NULL;

	return value ? xasprintf("%s=%s", name, quoted) : xasprintf("%s unset", name);
}

static char *cpus_state(const char *list)
{
	size_t count = conditions_count_cpus(list);

	return xasprintf("%zu CPU%s, number%s %s", count, plural(count), plural(count), list);
}

static char *condition_state(const struct difference *factor, const char *value)
{
	uint64_t bytes;

	if (str_equal(factor->what, "signal"))
		return xasprintf("SIG%s %s", factor->name, value ?: "at its default");
	if (str_equal(factor->what, "cpus"))
		return cpus_state(value);
	if (str_equal(factor->what, "aslr"))
		return xasprintf("address randomization %s", value);
	if (str_starts(factor->path, CONDITIONS_OPEN "."))
		return xasprintf("%s %s %s", factor->what, factor->name, value ?: "closed");
	if (str_starts(factor->path, "host.") || str_starts(factor->path, "ids."))
		return xasprintf("%s %s", factor->name, value);
	if (str_starts(factor->path, "streams."))
		return xasprintf("%s: %s", factor->name, value ?: "none");
	if (!str_starts(factor->path, "limits."))
		return xasprintf("%s %s", factor->path, value ?: "unset");

	bool is_round = numbers_are_bytes(factor) && parse_size(value, &bytes) && bytes > 0 &&
			bytes % KIB == 0;
	bool in_mib = is_round && bytes % MIB == 0;
	const char *kind = str_ends(factor->path, ".hard") ? "hard limit" : "limit";

	if (!is_round)
		return xasprintf("%s %s %s", factor->name, kind, value);
	return xasprintf("%s %s %" PRIu64 " %s", factor->name, kind, bytes / (in_mib ? MIB : KIB),
			 in_mib ? "MiB" : "KiB");
}

/* A bare number says little, so it is shown after the option that it follows: "-j 8". */
static char *argument_state(const struct strv *argv, const struct difference *factor,
			    const char *value)
{
	const char *before = factor->position > 0 ? argv->items[factor->position - 1] : "";
	cleanup_strv struct strv words = { 0 };
	long number;

	if (factor->a && factor->b && *before == '-' && parse_long(value, &number))
		strv_push(&words, before);
	strv_push(&words, value ?: factor->name);
	cleanup_free char *quoted = shell_join(&words);

	return xasprintf("%sargument %s", value ? "" : "no ", quoted);
}

static char *full_state(const struct view *view, const struct difference *factor, const char *value)
{
	if (factor->aspect == ASPECT_ENV)
		return variable_state(factor->name, value);
	if (factor->aspect == ASPECT_CONDITION)
		return condition_state(factor, value);
	if (factor->aspect == ASPECT_STDIN)
		return xasprintf("standard input (%s)", value);
	if (factor->aspect == ASPECT_INJECT)
		return xasprintf("%s--inject %s", value ? "" : "no ", factor->name);
	if (factor->aspect == ASPECT_ARGV)
		return argument_state(&view->experiment->loaded->record.argv, factor, value);
	const char *path = path_under(factor->name, view->experiment->loaded->record.cwd);

	return value ? xasprintf("file %s (%s)", path ?: factor->name, value)
		     : xasprintf("no file %s", path ?: factor->name);
}

/* "LC_ALL=tr_TR.UTF-8", "nofile limit 256", "no file app.conf" */
static char *state_of(const struct view *view, size_t index, bool failing)
{
	const struct difference *factor = &view->diagnosis->factors.items[index];
	cleanup_free char *state = full_state(view, factor, failing ? factor->a : factor->b);

	if (factor->aspect == ASPECT_ARGV && str_equal(factor->a, factor->b))
		str_replace(&state, xasprintf("%s where the %s run has it", state,
					      failing ? "failing" : "passing"));
	return text_clipped(state, WIDEST_VALUE);
}

static void view_counterfactual(enum style style, const char *label, const char *state,
				const struct tally *tally)
{
	cleanup_free char *counts = tally_describe(tally);

	say(style, "  %-12s ", label);
	say(STYLE_BOLD, "%s", state);
	say(STYLE_DIM, "  (%s)\n", counts);
}

static char *number_text(const struct difference *factor, uint64_t number)
{
	if (number == THRESHOLD_UNLIMITED)
		return xstrdup("unlimited");
	if (numbers_are_bytes(factor) && numbers_step(factor) > 1)
		return xasprintf("%" PRIu64 " KiB", number / KIB);
	return xasprintf("%" PRIu64 "%s", number, numbers_are_bytes(factor) ? " bytes" : "");
}

static void view_threshold(const struct difference *factor, const struct threshold *threshold)
{
	cleanup_free char *fails = number_text(factor, threshold->fails);
	cleanup_free char *passes = number_text(factor, threshold->passes);
	cleanup_free char *at_fails = tally_describe(&threshold->at_fails);
	cleanup_free char *at_passes = tally_describe(&threshold->at_passes);

	say_field("threshold", "fails at %s and %s (%s), not at %s (%s)", fails,
		  threshold->fails < threshold->passes ? "below" : "above", at_fails, passes,
		  at_passes);
}

static void view_member(const struct view *view, const struct member *member, bool is_first)
{
	const struct threshold *threshold =
		diagnosis_threshold(view->diagnosis, member->difference);
	cleanup_free char *state = state_of(view, member->difference, false);
	const char *label = member->without.hits > 0 ? "less with" : "passes with";

	view_counterfactual(STYLE_GOOD, is_first ? label : "or with", state, &member->without);
	if (threshold)
		view_threshold(&view->diagnosis->factors.items[member->difference], threshold);
}

static void view_explanation(const struct view *view, const struct explanation *explanation)
{
	cleanup_strv struct strv causes = { 0 };
	size_t shown = 0;

	vec_foreach(member, explanation)
		if (!member->prerequisite)
			strv_push_owned(&causes, state_of(view, member->difference, true));
	cleanup_free char *together = strv_join(&causes, " and ");

	say(STYLE_PLAIN, "\n");
	if (causes.count > 0)
		view_counterfactual(STYLE_BAD, "fails with", together, &explanation->with);
	vec_foreach(member, explanation)
		if (!member->prerequisite)
			view_member(view, member, shown++ == 0);
	vec_foreach(member, explanation) {
		cleanup_free char *state = state_of(view, member->difference, true);

		if (member->prerequisite)
			say_field("needs", "%s, or it fails in another way", state);
	}
}

static void view_suspects(const struct view *view)
{
	const struct diagnosis *diagnosis = view->diagnosis;
	size_t count = 0;

	say(STYLE_PLAIN, "\n");
	for (size_t i = 0; i < diagnosis->factors.count; i++) {
		cleanup_free char *state = state_of(view, i, true);

		if (diagnosis->isolation.suspects[i] && count++ < MOST_SUSPECTS_SHOWN)
			say_field(count == 1 ? "suspects" : "", "%s", state);
	}
	if (count > MOST_SUSPECTS_SHOWN)
		say_field("", "and %zu more; --json lists them", count - MOST_SUSPECTS_SHOWN);
}

static void view_rate(enum style style, const char *label, const char *change,
		      const struct tally *tally, const char *remark)
{
	struct interval interval = rate_interval(tally->hits, tally_total(tally));

	say(STYLE_DIM, "  %-12s ", label);
	say(style, "%-34s %3zu of %-3zu %3.0f%% to %3.0f%%%s\n", change, tally->hits,
	    tally_total(tally), 100 * interval.low, 100 * interval.high, remark);
}

static const char *remark_on(const struct chance_result *result)
{
	if (result->effect != EFFECT_NONE)
		return result->effect == EFFECT_RAISES ? "  fails more" : "  fails less";
	return 2 * result->tally.others > tally_total(&result->tally) ? "  breaks the test" : "";
}

static void view_chance(const struct chance *chance)
{
	say(STYLE_PLAIN, "\n");
	view_rate(STYLE_PLAIN, "flaky", "as recorded", &chance->unchanged, "");
	vec_foreach(result, chance) {
		const char *factor = result->source->factor;

		if (result->skipped)
			say(STYLE_DIM, "  %-12s not tried: %s\n", factor, result->skipped);
		else if (tally_total(&result->tally) > 0)
			view_rate(result->effect == EFFECT_NONE ? STYLE_DIM : STYLE_BOLD, factor,
				  result->change, &result->tally, remark_on(result));
	}
	if (chance->best_dir) {
		cleanup_free char *dir = path_for_display(chance->best_dir);

		say(STYLE_PLAIN, "\n");
		view_counterfactual(STYLE_BAD, "fails with", chance->best_change, &chance->best);
		say_field("record", "%s", dir);
	}
}

static void view_headline(const struct view *view)
{
	const struct diagnosis *diagnosis = view->diagnosis;
	const struct rates *rates = &diagnosis->isolation.rates;
	size_t differences = diagnosis->factors.count;
	size_t causes = diagnosis_count_causes(diagnosis);
	const char *reason = "it fails without any of the differences, too";

	if (causes > 0) {
		say(STYLE_GOOD, "explained");
		say(STYLE_PLAIN, ": %zu cause%s", causes, plural(causes));
		if (diagnosis->isolation.count > 1)
			say(STYLE_PLAIN, ", in %zu sets that are each enough for the failure",
			    diagnosis->isolation.count);
		say(STYLE_PLAIN, "\n");
	} else if (view->experiment->cut_short) {
		say(STYLE_NOTICE, "inconclusive");
		say(STYLE_PLAIN, ": no cause was confirmed in time\n");
	} else {
		if (rates->flaky)
			reason =
				"it is flaky, and nothing that was varied has a significant effect";
		else if (differences == 0)
			reason = "it fails every time, and nothing differs";
		else if (rates->passing.hits == 0)
			reason = "no mixture of the two runs was seen to pass";
		say(STYLE_BAD, "unexplained");
		say(STYLE_PLAIN, ": %s\n", reason);
	}
	view_experiment_failure(view->experiment);
	if (view->experiment->baseline.hits > 0)
		say_field("compared", "with %s: %zu difference%s", view->passing, differences,
			  plural(differences));
}

void view_diagnosis(const struct experiment *experiment, const struct diagnosis *diagnosis,
		    const char *passing)
{
	struct view view = { experiment, diagnosis, passing ?: "your shell and today's files" };

	if (experiment->standing != STANDING_REPRODUCED) {
		view_experiment_standing(experiment);
		view_experiment_notes(experiment);
		return;
	}
	view_headline(&view);
	vec_foreach(explanation, &diagnosis->isolation)
		view_explanation(&view, explanation);
	if (diagnosis->has_suspects)
		view_suspects(&view);
	if (diagnosis->chance.count > 0)
		view_chance(&diagnosis->chance);
	say(STYLE_PLAIN, "\n");
	view_experiment_notes(experiment);
}
