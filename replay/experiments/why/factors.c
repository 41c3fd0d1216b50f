#include "replay/experiments/why/factors.h"

#include <sys/personality.h>

#include "base/path.h"
#include "base/text.h"
#include "capture/aspects/diff.h"
#include "capture/conditions/conditions.h"
#include "replay/experiments/why/passing_files.h"

struct selection {
	struct experiment *experiment;
	json_t *attainable; /* the passing run's conditions, as near as this machine allows */
	bool stdin_differs;
};

static bool randomizes(const char *personality)
{
	return !personality || !(strtoul(personality, NULL, 16) & ADDR_NO_RANDOMIZE);
}

static void name_aslr(struct difference *difference)
{
	if (!str_equal(difference->path, "personality") ||
	    randomizes(difference->a) == randomizes(difference->b))
		return;
	difference->what = "aslr";
	str_replace(&difference->name, xstrdup("aslr"));
	str_replace(&difference->a, xstrdup(randomizes(difference->a) ? "on" : "off"));
	str_replace(&difference->b, xstrdup(randomizes(difference->b) ? "on" : "off"));
}

/* Takes the nearest state that a replay can be given. False if that is the failing one. */
static bool fit_condition(const struct selection *selection, struct difference *difference)
{
	const json_t *failing = selection->experiment->loaded->record.conditions;
	const char *nearest = conditions_get(selection->attainable, difference->path);

	if (!str_equal(nearest, difference->setting)) {
		if (difference->severity == SEVERITY_BLOCKING)
			experiment_note(selection->experiment,
					"%s cannot be %s here, so %s was tried", difference->path,
					difference->b ?: "unset", nearest ?: "unset");
		str_replace(&difference->b, xstrdup_or_null(nearest));
		str_replace(&difference->setting, xstrdup_or_null(nearest));
	}
	name_aslr(difference);
	return !str_equal(nearest, conditions_get(failing, difference->path));
}

static bool is_held(const struct experiment *experiment, const struct difference *difference)
{
	const char *cwd = experiment->loaded->record.cwd;
	const char *relative =
		difference->aspect == ASPECT_FILE ? path_under(difference->name, cwd) : NULL;

	return experiment_holds(experiment, difference->name) ||
	       (relative && experiment_holds(experiment, relative));
}

static bool is_factor(struct difference *difference, void *context)
{
	const struct selection *selection = context;

	if (!difference->restorable)
		return false;
	/* Every trial runs in the recorded directory, and PWD goes with that. */
	if (difference->aspect == ASPECT_ENV && str_equal(difference->name, "PWD"))
		return false;
	/* Whether input came by pipe or from a file matters only if it was the same input. */
	if (selection->stdin_differs && str_equal(difference->path, "streams.stdin"))
		return false;
	if (difference->aspect == ASPECT_CONDITION && !fit_condition(selection, difference))
		return false;
	if (difference->aspect == ASPECT_ARGV)
		str_replace(&difference->name, xstrdup(difference->a ?: difference->b));
	return !is_held(selection->experiment, difference);
}

void factors_collect(struct experiment *experiment, const struct counterpart *counterpart,
		     struct differences *out)
{
	const struct record *failing = &experiment->loaded->record;
	cleanup_record struct record passing = { 0 };

	counterpart_translate(counterpart, &passing);
	if (failing->legacy || passing.legacy)
		experiment_note(experiment, "a legacy record holds only arguments to compare");
	else
		passing_files_describe(experiment, counterpart, &passing.manifest);
	record_diff(failing, &passing, out);

	cleanup_json json_t *attainable = conditions_fit(passing.conditions);
	struct selection selection = { experiment, attainable, false };

	vec_foreach(difference, out)
		selection.stdin_differs |= difference->aspect == ASPECT_STDIN;
	differences_filter(out, is_factor, &selection);
}
