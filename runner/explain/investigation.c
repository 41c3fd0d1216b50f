#include "runner/explain/investigation.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/record/results.h"
#include "replay/core/forcing.h"
#include "runner/explain/arguments.h"
#include "runner/explain/subcommand.h"

/* The default budget is this many times the recorded run, within these bounds. */
#define BUDGET_IN_RUNS 20
#define LEAST_BUDGET_SECONDS 50
#define MOST_BUDGET_SECONDS 600

#define NO_TIME "the time is up; give more with --time-budget"
#define NO_COVERAGE "the build has no coverage; compile it with --coverage"

static const struct step_row {
	const char *name;
	step_planner *plan;
	double share; /* of the time that is left when it starts */
} rows[STEP_COUNT] = {
	[STEP_REPLAY] = { "replay", plan_replay, 1 },
	[STEP_STABILITY] = { "stability", plan_stability, 0.25 },
	[STEP_PIN] = { "pin", plan_pin, 0.75 },
	[STEP_WHY] = { "why", plan_why, 0.6 },
	[STEP_MINIMIZE] = { "minimize", plan_minimize, 0.5 },
	[STEP_BISECT] = { "bisect", plan_bisect, 0.8 },
	[STEP_LOCALIZE] = { "localize", plan_localize, 1 },
};

const char *step_name(enum step_kind kind)
{
	return rows[kind].name;
}

const json_t *step_result(const struct investigation *investigation, enum step_kind kind)
{
	const json_t *result = investigation->steps[kind].result;

	return kind == STEP_STABILITY ? json_array_get(json_object_get(result, "records"), 0)
				      : result;
}

bool step_says(const struct investigation *investigation, enum step_kind kind, const char *verdict)
{
	return str_equal(json_get_string(step_result(investigation, kind), "verdict"), verdict);
}

bool investigation_reproduced(const struct investigation *investigation)
{
	return step_says(investigation, STEP_REPLAY, "reproduced") ||
	       json_get_integer(step_result(investigation, STEP_STABILITY), "reproduced") > 0;
}

static const struct command *command_of(const struct investigation *investigation,
					enum step_kind kind)
{
	const struct command *const *command = investigation->commands;

	while (!str_equal((*command)->name, step_name(kind)))
		command++;
	return *command;
}

/* Unless the user set the budget, it cuts neither the first replay nor a bisection they asked for.
 */
static double deadline_of(const struct investigation *investigation, enum step_kind kind)
{
	const struct explain_request *request = investigation->request;
	double now = clock_seconds();

	if (request->pool.budget == 0 &&
	    (kind == STEP_REPLAY || (kind == STEP_BISECT && request->good)))
		return 0;
	return now + rows[kind].share * (investigation->deadline - now);
}

static bool has_time(const struct investigation *investigation, double deadline)
{
	double one_replay = json_get_number(step_result(investigation, STEP_REPLAY), "duration");

	return deadline == 0 || clock_seconds() + one_replay < deadline;
}

static const char *reason_for(enum step_kind kind, const struct error *cause)
{
	if (cause->code == EINTR || cause->code == ECANCELED)
		return interrupt_pending() ? "interrupted" : NO_TIME;
	return kind == STEP_LOCALIZE && cause->code == ENODATA ? NO_COVERAGE : cause->message;
}

/* Where the recorded build has none, `localize` tries today's, and that may not fail. */
static bool found_no_coverage(const json_t *localization)
{
	return json_get_bool(localization, "current") &&
	       json_array_size(json_object_get(localization, "ranking")) == 0;
}

static int take_step(struct investigation *investigation, enum step_kind kind, step_planner *plan,
		     struct step_outcome *outcome, struct error *err)
{
	cleanup_strv struct strv arguments = { 0 };
	const char *obstacle = plan(investigation, &arguments);
	double deadline = deadline_of(investigation, kind);

	if (!obstacle && interrupt_pending())
		obstacle = "interrupted";
	if (!obstacle && !has_time(investigation, deadline))
		obstacle = NO_TIME;
	if (obstacle) {
		outcome->skipped = xstrdup(obstacle);
		return 0;
	}
	cleanup_free char *typed = shell_join(&arguments);
	struct subcommand subcommand = { command_of(investigation, kind), &arguments, deadline,
					 .is_quiet = kind != STEP_REPLAY };
	int r = subcommand_run(&subcommand, &outcome->result, err);

	if (r == 0 && kind == STEP_LOCALIZE && found_no_coverage(outcome->result)) {
		json_release(&outcome->result);
		r = error_say(err, ENODATA, NO_COVERAGE);
	}

	if (r < 0)
		outcome->skipped = xstrdup(reason_for(kind, err));
	else
		outcome->command = xasprintf("refail %s %s", step_name(kind), typed);
	return r == -EINTR || r == -ECANCELED ? 0 : r;
}

static void step_outcome_release(struct step_outcome *outcome)
{
	json_release(&outcome->result);
	free(take_ptr(outcome->skipped));
	free(take_ptr(outcome->command));
}

/*
 * The later steps take the replay's own record if only that runs the one test case, or has the host
 * name, clock or process id that the failure needs.
 */
static void open_replay(struct investigation *investigation)
{
	const char *out = json_get_string(step_result(investigation, STEP_REPLAY), "out");
	struct loaded_record *replayed = &investigation->replayed;

	if (!step_says(investigation, STEP_REPLAY, "reproduced") ||
	    loaded_record_open_with(out, &(struct analysis_options){ .symbolize = true }, replayed,
				    NULL) < 0)
		return;
	investigation->forced_facts =
		forcing_describe(&investigation->loaded->record, &replayed->record);
	if (investigation->forced_facts || investigation->request->only)
		str_replace(&investigation->run, path_for_display(out));
}

/* A failure that the user's shell has too may still differ from a pass of the same test. */
static void compare_with_a_pass(struct investigation *investigation)
{
	cleanup(step_outcome_release) struct step_outcome second = { 0 };
	struct step_outcome *first = &investigation->steps[STEP_WHY];
	struct error cause;

	if (!step_says(investigation, STEP_WHY, "unexplained"))
		return;
	take_step(investigation, STEP_WHY, plan_why_beside_pass, &second, &cause);
	if (!json_get_bool(second.result, "complete") &&
	    !str_equal(json_get_string(second.result, "verdict"), "explained"))
		return;
	step_outcome_release(first);
	*first = second;
	second = (struct step_outcome){ 0 };
}

/* A bisection can take hours, so one that has found its commit is not repeated unasked. */
static bool reuse_bisection(struct investigation *investigation)
{
	cleanup_json json_t *stored = record_read_bisection(&investigation->loaded->record);

	if (investigation->request->good || investigation->request->only ||
	    !json_get_string(stored, "commit"))
		return false;
	investigation->steps[STEP_BISECT].result = take_ptr(stored);
	return true;
}

static double budget_of(const struct investigation *investigation)
{
	double wanted = BUDGET_IN_RUNS * investigation->loaded->record.duration;

	if (investigation->request->pool.budget > 0)
		return investigation->request->pool.budget;
	return MIN_OF(MAX_OF(wanted, LEAST_BUDGET_SECONDS), MOST_BUDGET_SECONDS);
}

int investigation_run(struct investigation *investigation, struct error *err)
{
	struct step_outcome *steps = investigation->steps;
	const char *path = investigation->loaded->path;

	interrupt_catch();
	investigation->deadline = clock_seconds() + budget_of(investigation);
	investigation->run = xasprintf("%s%s", *path == '-' ? "./" : "", path);
	int r = take_step(investigation, STEP_REPLAY, plan_replay, &steps[STEP_REPLAY], err);

	if (r < 0)
		return r;
	open_replay(investigation);
	passes_find(investigation->loaded, &investigation->passes);
	for (enum step_kind kind = STEP_STABILITY; kind < STEP_COUNT; kind++) {
		struct error cause;

		if (kind == STEP_BISECT && reuse_bisection(investigation))
			continue;
		take_step(investigation, kind, rows[kind].plan, &steps[kind], &cause);
		if (kind == STEP_WHY)
			compare_with_a_pass(investigation);
	}
	return 0;
}

void investigation_release(struct investigation *investigation)
{
	array_foreach(outcome, investigation->steps)
		step_outcome_release(outcome);
	free(take_ptr(investigation->run));
	free(take_ptr(investigation->forced_facts));
	loaded_record_release(&investigation->replayed);
	passes_release(&investigation->passes);
}
