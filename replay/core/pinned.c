#include "replay/core/pinned.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "capture/stacks/dump.h"
#include "replay/pin/seeds.h"

/* The run's own time limit is virtual. The real one only ends a run that the scheduler makes too
 * slow. */
#define SLOWDOWN 200
#define MARGIN_SECONDS 60
#define PINNED_SLOWDOWN 20

/* How likely a search may be to miss a failure that is as frequent as it was. */
#define MISS_CHANCE_OF_TRIAL 0.01
#define MISS_CHANCE 0.0001
#define FEWEST_SEEDS 16
#define MOST_SEEDS 3000
/* A change that breaks the test in another way does so for every seed. */
#define SEEDS_WITHOUT_A_PASS 3

/* The schedule decides these. */
static void drop_forced(json_t *conditions)
{
	conditions_set(conditions, FORCED_PID, NULL);
	conditions_set(conditions, FORCED_CLOCK, NULL);
}

void pinned_adjust_plan(const struct record *original, const struct replay_request *request,
			struct plan *plan)
{
	const struct changes *changes = request->changes;
	struct pin *pin = &plan->record.pin;

	if (pin_is_set(&changes->pin)) {
		pin_release(pin);
		fields_copy(&pin_type, pin, &changes->pin);
	} else if (request->disposable) {
		pin->schedule.wants_steps = false;
	}
	/* A tool such as strace or valgrind has to be the test's only tracer. */
	if (changes->under.count > 0 || request->interactive == INTERACTIVE_SHELL)
		pin_release(pin);
	if (!pin_is_set(pin))
		return;
	drop_forced(plan->record.conditions);
	drop_forced(plan->wanted_conditions);
	if (request->interactive)
		plan->timeout = 0;
	else if (!changes->has_timeout)
		plan->timeout = MARGIN_SECONDS + (double)pin->schedule.patience_ns / NS_PER_SECOND +
				original->duration *
					(pin_is_set(&original->pin) ? PINNED_SLOWDOWN : SLOWDOWN);
	/* A real limit is no part of what the new record has to repeat. */
	plan->record.settings.timeout = original->settings.timeout;
	/* Stacks cost more than a small run. A trial needs them only if there are some to match. */
	cleanup_free char *stacks = record_path(original, RECORD_STACKS);

	plan->want_stacks =
		!request->interactive && (!request->disposable || access(stacks, F_OK) == 0);
}

void pinned_add_drift(const struct record *original, const struct changes *changes,
		      struct replay *replay)
{
	const struct schedule_log *then = &original->pin.log;
	const struct schedule_log *now = &replay->record.pin.log;
	bool is_altered = changes_alter_run(changes);

	if (pin_is_set(&replay->record.pin) && !now->is_complete) {
		drift_add(&replay->drift, SEVERITY_BLOCKING, "schedule", "schedule",
			  "followed to the end", "cut short")
			->was_lacking = true;
		return;
	}
	if (!pin_is_set(&original->pin) || pin_is_set(&changes->pin) || then->hash == now->hash)
		return;
	cleanup_free char *recorded =
		xasprintf("%08x at %" PRIu64 " points", (unsigned)then->hash, then->points);
	cleanup_free char *replayed =
		xasprintf("%08x at %" PRIu64 " points", (unsigned)now->hash, now->points);

	drift_add(&replay->drift,
		  is_altered && now->is_complete ? SEVERITY_REQUESTED : SEVERITY_BLOCKING,
		  "schedule", "schedule", recorded, now->is_complete ? replayed : "not followed");
	if (!is_altered)
		strv_push(
			&replay->notes,
			"The replay departed from the pinned schedule; 'refail pin' on this record searches for one that fits here.");
}

static uint64_t seeds_for(const struct seed_search *before, double miss_chance)
{
	/* One more miss than was seen, since a few seeds may flatter the rate. */
	double rate = (double)MAX_OF(before->failed, 1) /
		      (double)(MAX_OF(before->tried, before->failed) + 2);

	return (uint64_t)fmin(fmax(ceil(log(miss_chance) / log1p(-rate)), FEWEST_SEEDS),
			      MOST_SEEDS);
}

struct new_search {
	struct seed_search count;
	struct schedule failing; /* the same failure, or else the first other one */
	uint64_t failure_step;
};

static int try_seeds(const struct loaded_record *loaded, const struct replay_request *request,
		     replay_function *run, const struct replay *first, struct new_search *search,
		     struct error *err)
{
	const struct pin *pin = &loaded->record.pin;
	uint64_t most =
		seeds_for(&pin->search, request->disposable ? MISS_CHANCE_OF_TRIAL : MISS_CHANCE);
	cleanup_tree char *out = record_path(&first->record, ".refail-seed");
	cleanup_changes struct changes changes = changes_copy(request->changes);
	cleanup_schedule struct schedule base = schedule_copy(&pin->schedule);
	struct lessons lessons = { 0 };
	int r = 0;
	bool has_passed = first->class == TRIAL_PASS;

	changes.unwatched = changes.trusts_unkept = true;
	while (!search->count.failed &&
	       search->count.tried < (has_passed ? most : SEEDS_WITHOUT_A_PASS)) {
		cleanup_replay struct replay trial = { 0 };

		schedule_release(&changes.pin.schedule);
		changes.pin.schedule = schedule_for_seed(&base, FIRST_SEED + search->count.tried);
		r = run(loaded,
			&(struct replay_request){
				.changes = &changes, .out = out, .disposable = true },
			&trial, err);

		if (r < 0)
			break;
		if (schedule_learn_spins(&base, &trial.record.pin.log))
			continue;
		lessons_add(&lessons, ++search->count.tried, &trial.record.pin.log, &base);
		has_passed |= trial.class == TRIAL_PASS;
		search->count.failed += trial.class == TRIAL_SAME;
		if (trial.class == TRIAL_SAME ||
		    (trial.class == TRIAL_OTHER && !search->failing.version)) {
			schedule_release(&search->failing);
			search->failing = schedule_copy(&changes.pin.schedule);
			search->failure_step = trial.record.pin.log.failure_step;
		}
	}
	vec_release(&lessons.sharing);
	return r;
}

json_t *pinned_search_to_json(const struct seed_search *before, const struct seed_search *now)
{
	return json_pack("{s:o, s:o}", "before", fields_to_json(&seed_search_type, before), "now",
			 fields_to_json(&seed_search_type, now));
}

char *pinned_quote_search(const json_t *search)
{
	const json_t *before = json_object_get(search, "before");
	const json_t *now = json_object_get(search, "now");

	return now ? xasprintf("failed for %" PRId64 " of %" PRId64 " seeds before, and %" PRId64
			       " of %" PRId64 " now",
			       json_get_integer(before, "failed"),
			       json_get_integer(before, "tried"), json_get_integer(now, "failed"),
			       json_get_integer(now, "tried"))
		   : NULL;
}

static char *describe_search(const struct seed_search *before, const struct seed_search *now)
{
	cleanup_json json_t *search = pinned_search_to_json(before, now);
	cleanup_free char *quote = pinned_quote_search(search);

	return xasprintf("A change voids the pinned schedule, so seeds were searched again: it %s.",
			 quote);
}

int pinned_search_again(const struct loaded_record *loaded, const struct replay_request *request,
			replay_function *run, struct replay *replay, struct error *err)
{
	const struct pin *pin = &loaded->record.pin;
	struct new_search search = { 0 };

	if (!pin_is_set(&replay->record.pin) || pin_is_set(&request->changes->pin) ||
	    !changes_alter_run(request->changes) ||
	    (replay->class != TRIAL_PASS && replay->class != TRIAL_OTHER))
		return 0;
	int r = try_seeds(loaded, request, run, replay, &search, err);
	cleanup_changes struct changes changes = changes_copy(request->changes);
	struct replay_request failing = *request;

	changes.pin = (struct pin){ .schedule = search.failing, .search = pin->search };
	changes.pin.schedule.wants_steps = !request->disposable;
	changes.pin.schedule.last_step = search.failure_step;
	failing.changes = &changes;
	if (r == 0 && search.failing.version) {
		replay_release(replay);
		r = run(loaded, &failing, replay, err);
	}
	replay->search = search.count;
	strv_push_owned(&replay->notes, describe_search(&pin->search, &search.count));
	return r;
}
