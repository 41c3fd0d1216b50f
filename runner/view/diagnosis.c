#include "runner/view/diagnosis.h"

#include "analyze/reports/stats/rate.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/git/git.h"
#include "runner/cli/terminal.h"
#include "runner/view/experiment.h"
#include "runner/view/factor.h"

#define MOST_SUSPECTS_SHOWN 10
#define MOST_COMMITS_SHOWN 8
#define MOST_SOURCES_SHOWN 8

struct view {
	const struct experiment *experiment;
	const struct diagnosis *diagnosis;
	const char *passing; /* "your shell", or a record */
};

static char *state_of(const struct view *view, size_t index, bool failing)
{
	return factor_describe(&view->experiment->loaded->record,
			       &view->diagnosis->factors.items[index], failing);
}

static void view_counterfactual(enum style style, const char *label, const char *state,
				const struct tally *tally)
{
	cleanup_free char *counts = tally_describe(tally);

	say(style, "  %-12s ", label);
	say(STYLE_BOLD, "%s", state);
	say(STYLE_DIM, "  (%s)\n", counts);
}

static void view_way_out(const char *state, const struct tally *without, bool is_first)
{
	const char *label = without->hits > 0 ? "less with" : "passes with";

	view_counterfactual(STYLE_GOOD, is_first ? label : "or with", state, without);
}

static void view_threshold(const struct view *view, const struct member *member)
{
	const struct threshold *threshold =
		diagnosis_threshold(view->diagnosis, member->difference);

	if (!threshold)
		return;
	cleanup_free char *text = factor_describe_threshold(
		&view->diagnosis->factors.items[member->difference], threshold);

	say_field("threshold", "%s", text);
}

static void view_ways_out(const struct view *view, const struct explanation *explanation)
{
	cleanup_strv struct strv inseparable = { 0 };
	const struct tally *without_those = NULL;
	size_t shown = 0;

	vec_foreach(member, explanation) {
		cleanup_free char *state = state_of(view, member->difference, false);

		if (member->inseparable) {
			strv_push(&inseparable, state);
			without_those = &member->without;
		} else if (!member->prerequisite) {
			view_way_out(state, &member->without, shown++ == 0);
			view_threshold(view, member);
		}
	}
	if (!without_those)
		return;
	cleanup_free char *together = strv_join(&inseparable, " and ");

	view_way_out(together, without_those, shown == 0);
	vec_foreach(member, explanation)
		if (member->inseparable)
			view_threshold(view, member);
}

static void view_explanation(const struct view *view, const struct explanation *explanation)
{
	cleanup_strv struct strv causes = { 0 };

	vec_foreach(member, explanation)
		if (!member->prerequisite)
			strv_push_owned(&causes, state_of(view, member->difference, true));
	cleanup_free char *together = strv_join(&causes, " and ");

	say(STYLE_PLAIN, "\n");
	if (causes.count > 0)
		view_counterfactual(STYLE_BAD, "fails with", together, &explanation->with);
	view_ways_out(view, explanation);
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

static const char *remark_on(const struct source_result *result)
{
	if (result->effect != EFFECT_NONE)
		return result->effect == EFFECT_RAISES ? "  fails more" : "  fails less";
	return 2 * result->tally.others > tally_total(&result->tally) ? "  breaks the test" : "";
}

static void view_flake_search(const struct flake_search *search)
{
	say(STYLE_PLAIN, "\n");
	view_rate(STYLE_PLAIN, "flaky", "as recorded", &search->unchanged, "");
	vec_foreach(result, search) {
		const char *factor = result->source->factor;

		if (result->skipped)
			say(STYLE_DIM, "  %-12s not tried: %s\n", factor, result->skipped);
		else if (tally_total(&result->tally) > 0)
			view_rate(result->effect == EFFECT_NONE ? STYLE_DIM : STYLE_BOLD, factor,
				  result->change, &result->tally, remark_on(result));
	}
	if (search->best_dir) {
		cleanup_free char *dir = path_for_display(search->best_dir);

		say(STYLE_PLAIN, "\n");
		view_counterfactual(STYLE_BAD, "fails with", search->best_change, &search->best);
		say_field("record", "%s", dir);
	}
}

static void view_code_changes(const struct code_changes *changes)
{
	static const char *const directions[] = {
		[PASSING_IS_OLDER] = "since the passing run, so one may have brought the failure",
		[PASSING_IS_NEWER] = "since the failing run, so one may have fixed it",
		[PASSING_IS_APART] = "that only one of the two runs has",
	};
	size_t sources = changes->sources.count;
	size_t commits = MIN_OF(changes->commits.count, MOST_COMMITS_SHOWN);

	say(STYLE_PLAIN, "\n");
	for (size_t i = 0; i < sources && i < MOST_SOURCES_SHOWN; i++)
		say_field(i == 0 ? "changed" : "", "%s%s", changes->sources.items[i],
			  i < changes->named_sources ? "  (named by the failure)" : "");
	if (sources > MOST_SOURCES_SHOWN)
		say_field("", "and %zu more; --json lists them", sources - MOST_SOURCES_SHOWN);
	if (commits > 0)
		say_field("commits", "%zu %s", changes->commit_count,
			  directions[changes->relation]);
	for (const struct commit_title *commit = changes->commits.items; commits-- > 0; commit++) {
		cleanup_free char *subject = text_clipped(commit->subject, terminal_width() - 30);

		say(STYLE_PLAIN, "  %-12s %.*s %s", "", git_short_length(commit->id), commit->id,
		    subject);
		if (commit->function)
			say(STYLE_BOLD, "  (changes %s)", commit->function);
		say(STYLE_PLAIN, "\n");
	}
	if (changes->bisect_command)
		say_field("next", "%s", changes->bisect_command);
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
	if (!code_changes_are_empty(&diagnosis->code))
		view_code_changes(&diagnosis->code);
	if (diagnosis->flake.count > 0)
		view_flake_search(&diagnosis->flake);
	say(STYLE_PLAIN, "\n");
	view_experiment_notes(experiment);
}
