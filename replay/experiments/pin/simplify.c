#include "replay/experiments/pin/simplify.h"

#include "base/clock.h"
#include "replay/experiments/search/reduce.h"
#include "replay/pin/seeds.h"

#define OTHER_VALUES 5
/* No thread has this number, so the next in the queue runs. */
#define ANY_OTHER_THREAD (-1)

struct cutter {
	struct oracle oracle;
	struct attempts *attempts;
	struct pin *hit;
	double deadline;
};

static void remove_switches(struct schedule *schedule, struct cut cut)
{
	struct forced_switches *switches = &schedule->switches;

	switches->count -= cut.length;
	memmove(switches->items + cut.start, switches->items + cut.start + cut.length,
		(switches->count - cut.start) * sizeof(*switches->items));
}

/* A simpler run must be as exact as the one that it replaces. */
static bool can_replace(const struct attempt *attempt, const struct pin *hit)
{
	return attempt->is_hit && !(attempt->pin.log.loose & ~hit->log.loose);
}

static int ask(struct oracle *self, const void *const *questions, size_t count,
	       enum answer *answers, struct error *err)
{
	struct cutter *cutter = (struct cutter *)self;
	cleanup_free struct attempt *batch = xcalloc(count, sizeof(*batch));

	if (clock_seconds() > cutter->deadline)
		return -ETIME;
	for (size_t i = 0; i < count; i++) {
		batch[i].pin.schedule = schedule_copy(&cutter->hit->schedule);
		remove_switches(&batch[i].pin.schedule, *(const struct cut *)questions[i]);
	}
	int r = attempts_run(cutter->attempts, batch, count, err);

	for (size_t i = 0; i < count; i++)
		answers[i] = can_replace(&batch[i], cutter->hit) ? ANSWER_HIT : ANSWER_PASS;
	attempts_release_batch(batch, count);
	return r;
}

static void accept_cut(void *hit, struct cut cut)
{
	remove_switches(&((struct pin *)hit)->schedule, cut);
}

/* Replaces the hit's switches with those that its run really makes, if that list fails too. */
static int list_switches(struct attempts *attempts, struct pin *hit, struct error *err)
{
	cleanup_attempt struct attempt attempt = { .pin.schedule = schedule_copy(&hit->schedule) };
	struct schedule *schedule = &attempt.pin.schedule;

	schedule->wants_switches = true;
	int r = attempts_run(attempts, &attempt, 1, err);

	if (r < 0 || !attempt.is_hit || !attempt.pin.log.has_all_switches)
		return r;
	vec_release(&schedule->switches);
	vec_foreach(forced, &attempt.pin.log.switches)
		vec_push(&schedule->switches, *forced);
	schedule->is_listed = true;
	schedule->wants_switches = false;
	r = attempts_run(attempts, &attempt, 1, err);
	if (can_replace(&attempt, hit)) {
		schedule_release(&hit->schedule);
		hit->schedule = schedule_copy(schedule);
	}
	return r;
}

/* A delay would put the blame on timing, where the order of threads may be all that matters. */
static int try_without_delay(struct attempts *attempts, struct pin *hit, size_t index,
			     struct error *err)
{
	cleanup_attempt struct attempt attempt = { .pin.schedule = schedule_copy(&hit->schedule) };
	struct forced_switch *forced = &attempt.pin.schedule.switches.items[index];

	forced->delay_ns = 0;
	forced->next = ANY_OTHER_THREAD;
	int r = attempts_run(attempts, &attempt, 1, err);

	if (can_replace(&attempt, hit))
		hit->schedule.switches.items[index] = *forced;
	return r;
}

int simplify_switches(struct attempts *attempts, struct pin *hit, double deadline,
		      struct error *err)
{
	struct cutter cutter = {
		{ ask, (size_t)attempts->pool->options.jobs, { 0 } }, attempts, hit, deadline
	};
	int r = list_switches(attempts, hit, err);
	struct reduction reduction = { .oracle = &cutter.oracle,
				       .count = hit->schedule.switches.count,
				       .repeats = 1,
				       .accept = accept_cut,
				       .context = hit };

	if (r == 0)
		r = reduce(&reduction, err);
	for (size_t i = 0; r == 0 && i < hit->schedule.switches.count && clock_seconds() < deadline;
	     i++)
		if (hit->schedule.switches.items[i].delay_ns)
			r = try_without_delay(attempts, hit, i, err);
	return r == -ETIME ? 0 : r;
}

int simplify_spare(struct attempts *attempts, struct pin *hit, const struct schedule *spare,
		   double deadline, struct error *err)
{
	if ((hit->schedule.is_listed && hit->schedule.switches.count <= 1) ||
	    clock_seconds() > deadline)
		return 0;
	cleanup_pin struct pin other = { .schedule = schedule_copy(spare),
					 .log.loose = hit->log.loose };
	int r = simplify_switches(attempts, &other, deadline, err);

	if (other.schedule.is_listed &&
	    (!hit->schedule.is_listed ||
	     other.schedule.switches.count < hit->schedule.switches.count)) {
		schedule_release(&hit->schedule);
		hit->schedule = schedule_copy(&other.schedule);
	}
	return r;
}

/* Whether the failure goes away for some other values of the sources in `kinds`, a bit for each. */
static int needs_chance(struct attempts *attempts, const struct pin *hit, int kinds,
			double deadline, bool *ret, struct error *err)
{
	int r = 0;

	*ret = false;
	for (uint64_t i = 1; r == 0 && !*ret && i <= OTHER_VALUES && clock_seconds() < deadline;
	     i++) {
		cleanup_schedule struct schedule other =
			schedule_for_seed(&hit->schedule, hit->schedule.seed + i);
		cleanup_attempt struct attempt attempt = { .pin.schedule =
								   schedule_copy(&hit->schedule) };

		for (enum chance_kind kind = 0; kind < CHANCE_COUNT; kind++)
			if (kinds & 1 << kind)
				attempt.pin.schedule.chance[kind] = other.chance[kind];
		r = attempts_run(attempts, &attempt, 1, err);
		*ret = r == 0 && !attempt.is_hit;
	}
	return r;
}

int simplify_chance(struct attempts *attempts, struct pin *hit, double deadline, struct error *err)
{
	/* Every program is handed random bytes, and nothing shows whether it reads them. */
	int used = hit->log.used_chance | 1 << CHANCE_RANDOM;
	bool needs_any;
	int r = needs_chance(attempts, hit, used, deadline, &needs_any, err);

	for (enum chance_kind kind = 0; r == 0 && needs_any && kind < CHANCE_COUNT; kind++) {
		bool is_needed = false;

		if (used & 1 << kind)
			r = needs_chance(attempts, hit, 1 << kind, deadline, &is_needed, err);
		hit->needed_chance |= is_needed << kind;
	}
	return r;
}
