#include "replay/experiments/why/factors.h"

#include <sys/personality.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "replay/experiments/why/files.h"
#include "replay/experiments/why/words.h"

void factors_add(struct factors *factors, const struct experiment *experiment,
		 const struct factor *factor)
{
	const char *cwd = experiment->loaded->record.cwd;
	const char *relative =
		factor->type == FACTOR_FILE && cwd ? path_under(factor->name, cwd) : NULL;

	if (experiment_holds(experiment, factor->name) ||
	    (relative && experiment_holds(experiment, relative)))
		return;
	struct factor *copy = vec_push(factors, *factor);

	copy->name = xstrdup(factor->name);
	copy->failing = xstrdup_or_null(factor->failing);
	copy->passing = xstrdup_or_null(factor->passing);
	copy->setting = xstrdup_or_null(factor->setting);
	copy->condition = xstrdup_or_null(factor->condition);
}

static void collect_variables(const struct experiment *experiment,
			      const struct counterpart *counterpart, struct factors *out)
{
	const struct strv *failing = &experiment->loaded->record.env;
	cleanup_strv struct strv passing = { 0 };
	cleanup_strv struct strv names = { 0 };

	counterpart_translate(counterpart, &counterpart->loaded.record.env, &passing);
	strv_foreach(entry, failing)
		strv_push_owned(&names, env_entry_name(entry));
	strv_foreach(entry, &passing)
		strv_push_owned(&names, env_entry_name(entry));
	strv_sort(&names);

	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		const char *a = env_get(failing, name);
		const char *b = env_get(&passing, name);

		/* Every trial runs in the recorded directory, and PWD goes with that. */
		if (str_equal(a, b) || str_equal(name, "PWD") ||
		    (i > 0 && str_equal(name, names.items[i - 1])))
			continue;
		factors_add(out, experiment,
			    &(struct factor){ FACTOR_ENV, "env", name, a, b, .setting = b });
	}
}

static void collect_arguments(const struct experiment *experiment,
			      const struct counterpart *counterpart, struct factors *out)
{
	const struct strv *failing = &experiment->loaded->record.argv;
	cleanup_strv struct strv passing = { 0 };
	struct word_edits edits = { 0 };

	if (counterpart->loaded.record.argv.count == 0)
		return;
	counterpart_translate(counterpart, &counterpart->loaded.record.argv, &passing);
	words_compare(failing, &passing, &edits);
	vec_foreach(edit, &edits)
		factors_add(out, experiment,
			    &(struct factor){ FACTOR_ARG, "arg", edit->from ?: edit->to, edit->from,
					      edit->to, edit->to, .position = edit->position,
					      .target = edit->target });
	vec_release(&edits);
}

static bool randomizes(const char *personality)
{
	return !personality || !(strtoul(personality, NULL, 16) & ADDR_NO_RANDOMIZE);
}

static struct factor factor_of_condition(const struct difference *difference)
{
	struct factor factor = { FACTOR_CONDITION,
				 difference->what,
				 difference->name,
				 difference->a,
				 difference->b,
				 difference->b,
				 .condition = difference->path };

	if (str_equal(difference->path, "personality") &&
	    randomizes(difference->a) != randomizes(difference->b)) {
		factor.what = factor.name = "aslr";
		factor.failing = randomizes(difference->a) ? "on" : "off";
		factor.passing = randomizes(difference->b) ? "on" : "off";
	}
	return factor;
}

static void collect_conditions(struct experiment *experiment, const struct record *passing,
			       const char *except, struct factors *out)
{
	cleanup(differences_release) struct differences differences = { 0 };
	cleanup_json json_t *attainable = conditions_fit(passing->conditions);

	conditions_compare(experiment->loaded->record.conditions, passing->conditions,
			   &differences);
	vec_foreach(difference, &differences) {
		const char *nearest = conditions_get(attainable, difference->path);

		if (!difference->restorable || str_equal(difference->path, except))
			continue;
		if (!str_equal(nearest, difference->b) && difference->severity == SEVERITY_BLOCKING)
			experiment_note(experiment, "%s cannot be %s here, so %s was tried",
					difference->path, difference->b ?: "unset",
					nearest ?: "unset");
		str_replace(&difference->b, xstrdup_or_null(nearest));
		if (str_equal(difference->a, difference->b))
			continue;
		struct factor factor = factor_of_condition(difference);

		factors_add(out, experiment, &factor);
	}
}

/* The caller's own standard input is never read: it stands for an empty one. */
static bool collect_stdin(const struct experiment *experiment, const struct record *passing,
			  struct factors *out)
{
	cleanup_free char *ours = record_path(&experiment->loaded->record, RECORD_STDIN);
	cleanup_free char *theirs = passing->dir ? record_path(passing, RECORD_STDIN) : NULL;
	cleanup_free char *a = files_describe(ours);
	cleanup_free char *b = theirs ? files_describe(theirs) : NULL;

	if (str_equal(a, b))
		return false;
	if (!b) {
		str_replace(&theirs, path_join(experiment->pool->scratch, "empty"));
		file_write(theirs, "", 0, NULL);
	}
	factors_add(out, experiment,
		    &(struct factor){ FACTOR_STDIN, "stdin", "stdin", a ?: "empty", b ?: "empty",
				      .setting = theirs });
	return true;
}

static void collect_rules(const struct experiment *experiment, const struct record *passing,
			  struct factors *out)
{
	strv_foreach(rule, &experiment->loaded->record.settings.inject)
		if (!strv_contains(&passing->settings.inject, rule))
			factors_add(
				out, experiment,
				&(struct factor){ FACTOR_INJECT, "inject", rule, .failing = rule });
}

void factors_collect(struct experiment *experiment, const struct counterpart *counterpart,
		     struct factors *out)
{
	const struct record *passing = &counterpart->loaded.record;

	if (experiment->loaded->record.legacy || passing->legacy) {
		experiment_note(experiment, "a legacy record holds only arguments to compare");
		collect_arguments(experiment, counterpart, out);
		return;
	}
	collect_variables(experiment, counterpart, out);
	collect_arguments(experiment, counterpart, out);
	/* Whether input came by pipe or from a file matters only if it was the same input. */
	bool stdin_differs = collect_stdin(experiment, passing, out);

	collect_conditions(experiment, passing, stdin_differs ? "streams.stdin" : NULL, out);
	files_collect(experiment, counterpart, out);
	collect_rules(experiment, passing, out);
}

static void apply_arguments(const struct factors *factors, const struct record *failing,
			    const bool *as_failing, json_t *changes)
{
	cleanup_strv struct strv argv = { 0 };

	for (size_t place = 0; place <= failing->argv.count; place++) {
		bool stays = place < failing->argv.count;

		for (size_t i = 0; i < factors->count; i++) {
			const struct factor *factor = &factors->items[i];

			if (factor->type != FACTOR_ARG || as_failing[i])
				continue;
			if (factor->setting && factor->target == place)
				strv_push(&argv, factor->setting);
			stays &= !factor->failing || factor->position != place;
		}
		if (stays)
			strv_push(&argv, failing->argv.items[place]);
	}
	if (argv.count > 0 && !strv_equal(&argv, &failing->argv))
		changes_set_argv(changes, &argv);
}

static void apply_rules(const struct factors *factors, const struct record *failing,
			const bool *as_failing, json_t *changes)
{
	cleanup_strv struct strv rules = { 0 };

	strv_foreach(rule, &failing->settings.inject) {
		bool dropped = false;

		for (size_t i = 0; i < factors->count; i++)
			dropped |= factors->items[i].type == FACTOR_INJECT && !as_failing[i] &&
				   str_equal(factors->items[i].name, rule);
		if (!dropped)
			strv_push(&rules, rule);
	}
	if (rules.count < failing->settings.inject.count)
		changes_set_inject(changes, &rules);
}

void factors_apply(const struct factors *factors, const struct record *failing,
		   const bool *as_failing, json_t *changes)
{
	apply_arguments(factors, failing, as_failing, changes);
	apply_rules(factors, failing, as_failing, changes);
	for (size_t i = 0; i < factors->count; i++) {
		const struct factor *factor = &factors->items[i];

		if (as_failing[i])
			continue;
		if (factor->type == FACTOR_ENV)
			changes_set_env(changes, factor->name, factor->setting);
		else if (factor->type == FACTOR_CONDITION)
			changes_set_condition(changes, factor->condition, factor->setting);
		else if (factor->type == FACTOR_STDIN)
			changes_set_stdin(changes, factor->setting);
		else if (factor->type == FACTOR_FILE)
			changes_set_file(changes, factor->name, factor->setting);
		if (factor->type == FACTOR_FILE && factor->setting)
			changes_set_mode(changes, factor->name, factor->mode);
	}
}

void factors_release(struct factors *factors)
{
	vec_foreach(factor, factors) {
		free((char *)factor->name);
		free((char *)factor->failing);
		free((char *)factor->passing);
		free((char *)factor->setting);
		free((char *)factor->condition);
	}
	vec_release(factors);
}
