#include "runner/view/stability.h"

#include "base/text.h"
#include "runner/view/replay.h"

#define MOST_OUTCOMES_SHOWN 6
#define MOST_DRIFT_SHOWN 4

static const enum style styles[] = { [STABILITY_STABLE] = STYLE_GOOD,
				     [STABILITY_FLAKY] = STYLE_NOTICE,
				     [STABILITY_NEVER] = STYLE_BAD,
				     [STABILITY_INCONCLUSIVE] = STYLE_NOTICE };

enum style stability_style(enum stability_verdict verdict)
{
	return styles[verdict];
}

static void print_headline(const struct stability *stability)
{
	struct interval interval = rate_interval(stability->reproduced, stability->replays);

	say(styles[stability->verdict], "%s", stability_verdict_name(stability->verdict));
	say(STYLE_PLAIN, ": %s", stability->path);
	if (stability_has_rate(stability))
		say(STYLE_PLAIN,
		    " reproduced in %zu of %zu %s%s (%.0f%%; 95%% interval %.0f%% to %.0f%%)",
		    stability->reproduced, stability->replays,
		    stability->has_new_seeds ? "new seed" : "replay", plural(stability->replays),
		    100.0 * (double)stability->reproduced / (double)stability->replays,
		    100 * interval.low, 100 * interval.high);
	say(STYLE_PLAIN, "\n");
}

static void print_one(const struct stability *stability)
{
	cleanup_free char *conclusion = stability_conclusion(stability);
	size_t kinds = stability->outcomes.count;

	print_headline(stability);
	for (size_t i = 0; i < kinds && i < MOST_OUTCOMES_SHOWN; i++) {
		const struct seen_outcome *seen = &stability->outcomes.items[i];
		bool has_title =
			seen->title && !str_equal(seen->title, verdict_name(seen->verdict));
		cleanup_free char *title =
			text_clipped(has_title ? seen->title : "", terminal_width() - 24);

		say(STYLE_PLAIN, "  %4zu × ", seen->count);
		say(verdict_style(seen->verdict), "%-*s", has_title ? 13 : 0,
		    verdict_name(seen->verdict));
		say(STYLE_PLAIN, "%s\n", title);
	}
	if (kinds > MOST_OUTCOMES_SHOWN)
		say(STYLE_DIM, "  and %zu other outcomes\n", kinds - MOST_OUTCOMES_SHOWN);
	if (stability->lost > 0)
		say(STYLE_NOTICE, "  %zu more did not run to an end, and are not counted.\n",
		    stability->lost);
	say(STYLE_PLAIN, "  %s\n", conclusion);
	if (stability->verdict == STABILITY_FLAKY) {
		cleanup_free char *run = shell_quote(stability->path);

		say(STYLE_DIM, "  To make it fail every time: refail pin %s\n", run);
	}
	if (stability->failing_seeds.count > 0) {
		cleanup_free char *seeds = strv_join(&stability->failing_seeds, " ");
		cleanup_free char *clipped = text_clipped(seeds, terminal_width() - 20);

		say(STYLE_PLAIN, "  Failing seeds: %s\n", clipped);
	}
	if (stability->has_new_seeds ? stability->doubt != NULL
				     : stability->verdict != STABILITY_STABLE)
		view_drift(stability->drift, MOST_DRIFT_SHOWN);
}

void view_stabilities(const struct stabilities *stabilities)
{
	size_t counts[ARRAY_SIZE(styles)] = { 0 };

	vec_foreach(stability, stabilities) {
		if (stability != stabilities->items)
			say(STYLE_PLAIN, "\n");
		print_one(stability);
		counts[stability->verdict]++;
	}
	if (stabilities->count == 0)
		say(STYLE_PLAIN, "No record there has failed.\n");
	if (stabilities->count > 1)
		say(STYLE_BOLD, "\n%zu stable, %zu flaky, %zu never, %zu inconclusive\n",
		    counts[STABILITY_STABLE], counts[STABILITY_FLAKY], counts[STABILITY_NEVER],
		    counts[STABILITY_INCONCLUSIVE]);
}
