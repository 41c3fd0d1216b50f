#include "runner/view/localization.h"

#include "base/text.h"
#include "runner/cli/terminal.h"

#define CAUSES_IN_FULL 3
#define CAUSES_IN_BRIEF 10
#define OMISSIONS_SHOWN 5
#define LEAST_TEXT_WIDTH 24

struct table {
	const struct localization *localization;
	const struct cause *cause;
	int rank_width;
	int count_width;
	int place_width;
};

static char *place_text(const struct table *table, const struct suspect *suspect)
{
	struct place place = localization_place(table->localization, suspect->line);
	cleanup_free char *file = cause_short_path(table->cause, place.file);

	return xasprintf("%s:%zu", file, place.line);
}

static void measure(struct table *table, const struct suspects *suspects, size_t top)
{
	for (size_t i = 0; i < suspects->count && i < top; i++) {
		cleanup_free char *rank = suspect_rank_text(&suspects->items[i]);
		cleanup_free char *place = place_text(table, &suspects->items[i]);

		table->rank_width = MAX_OF(table->rank_width, (int)strlen(rank));
		table->place_width = MAX_OF(table->place_width, (int)strlen(place));
	}
}

/* The columns before the place. */
static int indent_of(const struct table *table)
{
	return 2 + table->rank_width + 8 + 4 * table->count_width + 2;
}

static char *clipped_after(int used, const char *text)
{
	int room = (int)terminal_width() - used;
	cleanup_free char *spaced = str_substitute(text, "\t", " ");

	return text_clipped(spaced, (size_t)MAX_OF(room, LEAST_TEXT_WIDTH));
}

static void print_row(const struct table *table, const struct suspect *suspect, const char *text)
{
	const struct counts *counts = &suspect->counts;
	cleanup_free char *rank = suspect_rank_text(suspect);
	cleanup_free char *place = place_text(table, suspect);
	cleanup_free char *shown =
		clipped_after(indent_of(table) + table->place_width + 2, text ?: "");
	int width = table->count_width;

	say(STYLE_PLAIN, "  %*s", table->rank_width, rank);
	say(suspect->rank == 1 ? STYLE_BAD : STYLE_PLAIN, " %7.3f", suspect->score);
	say(STYLE_PLAIN, "%*zu%*zu%*zu%*zu", width, counts->failed_executed, width,
	    counts->failed_missed, width, counts->passed_executed, width, counts->passed_missed);
	say(STYLE_BOLD, "  %-*s", table->place_width, place);
	say(STYLE_PLAIN, "  %s\n", shown);
}

/* That a line shares a function with a clue is said once for a run of such lines. */
static void print_evidence(const struct table *table, const struct suspect *suspect,
			   const struct suspect *previous)
{
	if (suspect->trait.score > 0) {
		cleanup_free char *text = trait_describe(&suspect->trait);

		say(STYLE_DIM, "%*s  %s\n", indent_of(table), "", text);
	}
	for (size_t kind = 0; kind < CLUE_KIND_COUNT; kind++) {
		const struct clue_match *evidence = &suspect->evidence[kind];

		if (!evidence->clue || (!evidence->exact && previous &&
					previous->evidence[kind].clue == evidence->clue))
			continue;
		cleanup_free char *text = evidence_describe(evidence);

		say(STYLE_DIM, "%*s  %s\n", indent_of(table), "", text);
	}
	if (suspect->test_code && !(previous && previous->test_code))
		say(STYLE_DIM, "%*s  test code, whose scores are halved\n", indent_of(table), "");
}

static void print_table(const struct table *table, const struct suspects *suspects, size_t top,
			bool of_functions)
{
	size_t shown = MIN_OF(suspects->count, top);
	int width = table->count_width;

	if (shown == 0)
		return;
	say(STYLE_DIM, "\n  %*s   score%*s%*s%*s%*s  %-*s  %s\n", table->rank_width, "rank", width,
	    "ef", width, "nf", width, "ep", width, "np", table->place_width,
	    of_functions ? "best line" : "line", of_functions ? "function" : "source");
	for (size_t i = 0; i < shown; i++) {
		const struct suspect *suspect = &suspects->items[i];
		struct place place = localization_place(table->localization, suspect->line);

		print_row(table, suspect, of_functions ? place.function : place.source);
		if (!of_functions)
			print_evidence(table, suspect, i ? suspect - 1 : NULL);
	}
	size_t tied = suspects->items[shown - 1].last_rank - shown;

	if (tied)
		say(STYLE_DIM, "%*sand %zu more with that score\n", indent_of(table), "", tied);
}

static void print_chain(const struct chain *chain)
{
	say(STYLE_PLAIN, "\n");
	vec_foreach(step, chain) {
		cleanup_free char *text = clipped_after(15, step->text);
		cleanup_free char *detail = clipped_after(17, step->detail ?: "");

		say_field(step->kind, "%s", text);
		if (step->detail)
			say_field("", "  %s", detail);
	}
}

static void print_cause(const struct localization *localization, const struct cause *cause,
			size_t top)
{
	cleanup_free char *basis = cause_describe_basis(localization, cause);
	cleanup_free char *most =
		xasprintf("%zu", MAX_OF(cause->failing.runs, localization->passing.runs));
	struct table table = {
		.localization = localization,
		.cause = cause,
		.rank_width = (int)strlen("rank"),
		.count_width = MAX_OF((int)strlen(most), 2) + 2,
		.place_width = (int)strlen("best line"),
	};
	size_t top_functions = (top + 1) / 2;

	measure(&table, &cause->ranking.lines, top);
	measure(&table, &cause->ranking.functions, top_functions);
	say(STYLE_BAD, "%s\n", cause->title);
	say(STYLE_DIM, "%s\n", basis);
	print_chain(&cause->chain);
	if (cause->ranking.lines.count == 0)
		say(STYLE_NOTICE, "\n  Every line that it executed is excluded.\n");
	print_table(&table, &cause->ranking.lines, top, false);
	print_table(&table, &cause->ranking.functions, top_functions, true);
	say(STYLE_PLAIN, "\n");
}

static void print_further_causes(const struct localization *localization)
{
	size_t count = localization->causes.count;
	size_t end = MIN_OF(count, CAUSES_IN_FULL + CAUSES_IN_BRIEF);

	say(STYLE_BOLD, "%zu more cause%s\n", count - CAUSES_IN_FULL,
	    plural(count - CAUSES_IN_FULL));
	for (size_t i = CAUSES_IN_FULL; i < end; i++) {
		const struct cause *cause = &localization->causes.items[i];
		struct table table = { .localization = localization, .cause = cause };
		cleanup_free char *place = cause->ranking.lines.count
						   ? place_text(&table, cause->ranking.lines.items)
						   : xstrdup("no line");
		cleanup_free char *title = clipped_after((int)strlen(place) + 4, cause->title);

		say(STYLE_PLAIN, "  %s  %s\n", place, title);
	}
	say(STYLE_DIM, "--json has the ranking of each.\n\n");
}

static void print_left_out(const struct localization *localization)
{
	size_t count = localization->left_out.count;

	if (count)
		say(STYLE_NOTICE, "%zu run%s left out\n", count, plural(count));
	for (size_t i = 0; i < count && i < OMISSIONS_SHOWN; i++)
		say(STYLE_PLAIN, "  %s: %s\n", localization->left_out.items[i].run,
		    localization->left_out.items[i].reason);
	if (count > OMISSIONS_SHOWN)
		say(STYLE_DIM, "  and %zu more, which --json lists\n", count - OMISSIONS_SHOWN);
}

void view_localization(const struct localization *localization, size_t top)
{
	size_t count = localization->causes.count;

	for (size_t i = 0; i < count && i < CAUSES_IN_FULL; i++) {
		if (count > 1)
			say(STYLE_BOLD, "Cause %zu of %zu: ", i + 1, count);
		print_cause(localization, &localization->causes.items[i], top);
	}
	if (count > CAUSES_IN_FULL)
		print_further_causes(localization);
	if (count == 0)
		say(STYLE_NOTICE, "inconclusive: no failure was reproduced with its coverage\n");
	else
		say(STYLE_DIM, "ef, nf: failing runs that did and did not execute the line. "
			       "ep, np: passing runs.\n");
	if (count > 1)
		say(STYLE_DIM, "If one fault may lie behind all of these, add --together.\n");
	print_left_out(localization);
}
