#include "analyze/ranking/chain.h"

#include "analyze/git/git.h"
#include "analyze/ranking/localization.h"
#include "analyze/run/compare.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"

#define CONDITIONS_SHOWN 3
#define VALUE_WIDTH 60

/* Takes over `text` and `detail`. */
static void add_step(struct chain *chain, const char *kind, char *text, char *detail)
{
	vec_push(chain, (struct step){ kind, text, detail });
}

static void add_difference(struct strv *differences, const char *name, const char *failing,
			   const char *passing)
{
	cleanup_free char *here = text_clipped(failing ?: "unset", VALUE_WIDTH);
	cleanup_free char *there = text_clipped(passing ?: "unset", VALUE_WIDTH);

	strv_push_owned(differences, xasprintf("%s is %s, not %s", name, here, there));
}

static void compare_arguments(const struct strv *failing, const struct strv *passing,
			      struct strv *differences)
{
	if (failing->count != passing->count) {
		cleanup_free char *here = shell_join(failing);
		cleanup_free char *there = shell_join(passing);

		add_difference(differences, "the command", here, there);
		return;
	}
	for (size_t i = 0; i < failing->count; i++) {
		cleanup_free char *name = i ? xasprintf("argument %zu", i) : xstrdup("the program");

		if (!str_equal(failing->items[i], passing->items[i]))
			add_difference(differences, name, failing->items[i], passing->items[i]);
	}
}

static void compare_environments(const struct strv *failing, const struct strv *passing,
				 struct strv *differences)
{
	static const char *const bookkeeping[] = { "_", "PWD", "OLDPWD", "SHLVL", NULL };
	cleanup_strv struct strv names = { 0 };

	strv_foreach(entry, failing)
		strv_push_owned(&names, env_entry_name(entry));
	strv_foreach(entry, passing)
		if (!strv_contains(failing, entry))
			strv_push_owned(&names, env_entry_name(entry));
	strv_sort(&names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];

		if (!(i && str_equal(name, names.items[i - 1])) && !str_in(name, bookkeeping) &&
		    !str_equal(env_get(failing, name), env_get(passing, name)))
			add_difference(differences, name, env_get(failing, name),
				       env_get(passing, name));
	}
}

static void add_conditions(const struct record *failing, const struct record *passing,
			   struct chain *chain)
{
	cleanup(differences_release) struct differences inherited = { 0 };
	cleanup_strv struct strv differences = { 0 };

	compare_arguments(&failing->argv, &passing->argv, &differences);
	if (!failing->legacy && !passing->legacy) {
		conditions_compare(failing->conditions, passing->conditions, &inherited);
		compare_environments(&failing->env, &passing->env, &differences);
	}
	vec_foreach(difference, &inherited)
		if (difference->restorable)
			add_difference(&differences, difference->path, difference->a,
				       difference->b);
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

static void add_departure(const struct diff_rows *rows, struct chain *chain)
{
	vec_foreach(row, rows) {
		if (!row->a.text)
			continue;
		add_step(chain, "output",
			 xasprintf("line %zu: %s", (size_t)row->a.number, row->a.text),
			 row->b.text ? xasprintf("where the passing run has: %s", row->b.text)
				     : NULL);
		return;
	}
	if (rows->count)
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
			 xasprintf("%s, in %s", ending, cause->runs.items[0]));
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
