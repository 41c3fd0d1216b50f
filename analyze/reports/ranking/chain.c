#include "analyze/reports/ranking/chain.h"

#include "analyze/compare/run/compare.h"
#include "analyze/reports/ranking/localization.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/aspects/diff.h"
#include "capture/git/git.h"

#define CONDITIONS_SHOWN 3
#define VALUE_WIDTH 60

/* Takes over `text` and `detail`. */
static void add_step(struct chain *chain, const char *kind, char *text, char *detail)
{
	vec_push(chain, (struct step){ kind, text, detail });
}

/* NULL for one that cannot be a cause, or that another difference implies. */
static char *difference_name(const struct difference *difference)
{
	static const char *const bookkeeping[] = { "_", "PWD", "OLDPWD", "SHLVL", NULL };

	if (difference->aspect == ASPECT_ARGV)
		return xasprintf("argument %s", difference->name);
	if (difference->aspect == ASPECT_ENV)
		return str_in(difference->name, bookkeeping) ? NULL : xstrdup(difference->name);
	return difference->restorable ? xstrdup_or_null(difference->path) : NULL;
}

static void add_conditions(const struct record *failing, const struct record *passing,
			   struct chain *chain)
{
	cleanup(differences_release) struct differences all = { 0 };
	cleanup_strv struct strv differences = { 0 };

	record_diff_of_needs(failing, passing, &all);
	vec_foreach(difference, &all) {
		cleanup_free char *name = difference_name(difference);
		cleanup_free char *here = text_clipped(difference->a ?: "absent", VALUE_WIDTH);
		cleanup_free char *there = text_clipped(difference->b ?: "absent", VALUE_WIDTH);

		if (name)
			strv_push_owned(&differences,
					xasprintf("%s is %s, not %s", name, here, there));
	}
	if (differences.count == 0)
		return;

	cleanup_free char *name = path_for_display(passing->dir);
	size_t unlisted = differences.count - MIN_OF(differences.count, CONDITIONS_SHOWN);

	while (differences.count > CONDITIONS_SHOWN)
		strv_remove(&differences, differences.count - 1);
	if (unlisted)
		strv_push_owned(&differences,
				xasprintf("and %zu more, which 'refail why' can test", unlisted));
	add_step(chain, "condition", strv_join(&differences, "; "),
		 xasprintf("against the most similar passing run, %s", name));
}

static void add_line(const struct localization *localization, const struct cause *cause,
		     struct chain *chain)
{
	const struct suspect *best = &cause->ranking.lines.items[0];
	struct place place = localization_place(localization, best->line);
	cleanup_free char *file = cause_short_path(cause, place.file);
	struct buf text = { 0 };

	buf_printf(&text, "%s:%zu", file, place.line);
	if (place.function)
		buf_printf(&text, " in %s", place.function);
	if (best->last_rank > 1)
		buf_printf(&text, " (one of %zu that tie)", best->last_rank);
	add_step(chain, "line", buf_take(&text), xstrdup_or_null(place.source));
}

/* A line such as "=======" */
static bool is_decoration(const char *text)
{
	return text[strspn(text, "=-*_#~ ")] == '\0';
}

static void add_departure(const struct diff_rows *rows, struct chain *chain)
{
	vec_foreach(row, rows) {
		if (!row->a.text || is_decoration(row->a.text))
			continue;
		add_step(chain, "output",
			 xasprintf("line %zu: %s", (size_t)row->a.number, row->a.text),
			 row->b.text ? xasprintf("where the passing run has: %s", row->b.text)
				     : NULL);
		return;
	}
	if (rows->count && rows->items[0].b.text)
		add_step(chain, "output", xasprintf("it never prints: %s", rows->items[0].b.text),
			 NULL);
}

static void add_output(const struct record *failing, const struct record *passing,
		       struct chain *chain)
{
	const struct analysis_options options = { 0 };
	cleanup_analysis struct analysis failed = { 0 };
	cleanup_analysis struct analysis passed = { 0 };
	cleanup_comparison struct comparison comparison = { 0 };
	struct compared_run a = { .record = failing, .analysis = &failed };
	struct compared_run b = { .record = passing, .analysis = &passed };

	if (analysis_of_record(failing, &options, &failed, NULL) == 0 &&
	    analysis_of_record(passing, &options, &passed, NULL) == 0 &&
	    compare_runs(&a, &b, &(struct compare_options){ .want_diff = true }, &comparison,
			 NULL) == 0)
		add_departure(&comparison.diff.rows, chain);
}

void chain_make(const struct localization *localization, const struct cause *cause,
		struct chain *chain)
{
	const struct blamed_commit *commit = &cause->commit;

	if (commit->subject)
		add_step(chain, "commit",
			 xasprintf("%.*s %s", git_short_length(commit->id), commit->id,
				   commit->subject),
			 NULL);
	if (cause->nearest.dir)
		add_conditions(&cause->example, &cause->nearest, chain);
	if (cause->injections.count)
		add_step(chain, "injection", strv_join(&cause->injections, "; "), NULL);
	if (cause->ranking.lines.count)
		add_line(localization, cause, chain);
	if (cause->nearest.dir)
		add_output(&cause->example, &cause->nearest, chain);
	if (cause->example.dir) {
		cleanup_free char *ending = outcome_describe(&cause->example.outcome);

		add_step(chain, "failure", xstrdup(cause->title),
			 str_starts(cause->title, ending)
				 ? xasprintf("in %s", cause->runs.items[0])
				 : xasprintf("%s, in %s", ending, cause->runs.items[0]));
	}
}

void chain_release(struct chain *chain)
{
	vec_foreach(step, chain) {
		free(step->text);
		free(step->detail);
	}
	vec_release(chain);
}
