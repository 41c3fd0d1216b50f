#include "replay/experiments/search/threshold.h"

#include "replay/experiments/search/contrast.h"

#define RISK 0.01
/* Numbers tried on each side of the threshold, to see that it divides them all. */
#define SPOT_CHECKS 4

/* The numbers between a bracket's ends: its powers of two, or else its multiples of `step`. */
struct scale {
	struct threshold ends;
	uint64_t step; /* 0 for powers of two */
	uint64_t first;
	uint64_t count;
};

static struct scale scale_between(const struct threshold *ends, uint64_t step)
{
	uint64_t low = MIN_OF(ends->fails, ends->passes);
	uint64_t high = MAX_OF(ends->fails, ends->passes);
	struct scale scale = { .ends = *ends, .step = step };

	if (step > 0) {
		scale.first = low / step + 1;
		scale.count = high == THRESHOLD_UNLIMITED ? 0 : (high - 1) / step + 1 - scale.first;
		return scale;
	}
	for (unsigned exponent = 0; exponent < 63; exponent++) {
		uint64_t power = UINT64_C(1) << exponent;

		scale.first += power <= low;
		scale.count += power > low && power < high;
	}
	return scale;
}

/* Position 0 is the passing end, and position count + 1 the failing one. */
static uint64_t scale_value(const struct scale *scale, uint64_t position)
{
	if (position == 0)
		return scale->ends.passes;
	if (position > scale->count)
		return scale->ends.fails;
	bool rising = scale->ends.passes < scale->ends.fails;
	uint64_t index = scale->first + (rising ? position - 1 : scale->count - position);

	return scale->step ? index * scale->step : UINT64_C(1) << index;
}

static int narrow(struct oracle *oracle, const struct rates *rates, uint64_t step,
		  struct threshold *threshold, struct error *err)
{
	struct scale scale = scale_between(threshold, step);
	cleanup_boundary struct boundary boundary = { .top = scale.count + 1, .rates = rates };
	cleanup_free uint64_t *positions = xcalloc(oracle->width, sizeof(*positions));
	cleanup_free uint64_t *values = xcalloc(oracle->width, sizeof(*values));
	cleanup_free const void **questions = xcalloc(oracle->width, sizeof(*questions));
	cleanup_free enum answer *answers = xcalloc(oracle->width, sizeof(*answers));
	size_t count;

	boundary_learn(&boundary, 0, false);
	while ((count = boundary_propose(&boundary, positions, oracle->width)) > 0) {
		for (size_t i = 0; i < count; i++) {
			values[i] = scale_value(&scale, positions[i]);
			questions[i] = &values[i];
		}
		int r = oracle->ask(oracle, questions, count, answers, err);

		if (r < 0)
			return r;
		for (size_t i = 0; i < count; i++)
			boundary_learn(&boundary, positions[i], answers[i] == ANSWER_HIT);
	}
	uint64_t best = MAX_OF(boundary_best(&boundary), 1);

	threshold->fails = scale_value(&scale, best);
	threshold->passes = scale_value(&scale, best - 1);
	return 0;
}

static int confirm(struct oracle *oracle, const struct rates *rates, struct threshold *threshold,
		   struct error *err)
{
	struct contrast_arm fails = { &threshold->fails, &threshold->at_fails };
	struct contrast_arm passes = { &threshold->passes, &threshold->at_passes };

	if (rates->flaky)
		return contrast_run(oracle, fails, passes, ANSWER_HIT, RISK, err);
	int r = oracle_top_up(oracle, fails.question, CONFIRMATIONS, fails.tally, err);

	if (r == 0)
		r = oracle_top_up(oracle, passes.question, CONFIRMATIONS, passes.tally, err);
	/* Chance may decide right at the edge: the start of the stack is random, for one. */
	return r < 0 ? r : fails.tally->hits > passes.tally->hits;
}

/* Tries a few numbers that lie strictly between `near` and `far`. */
static int spot_check(struct oracle *oracle, uint64_t near, uint64_t far, struct tally *tally,
		      struct error *err)
{
	uint64_t low = MIN_OF(near, far);
	uint64_t distance = MAX_OF(near, far) - low;
	uint64_t count = distance == 0 ? 0 : MIN_OF(distance - 1, SPOT_CHECKS);
	int r = 0;

	if (far == THRESHOLD_UNLIMITED)
		distance = MIN_OF(distance, MAX_OF(near, SPOT_CHECKS + 1));
	for (uint64_t i = 1; r == 0 && i <= count; i++) {
		uint64_t value = low + distance / (count + 1) * i;

		r = oracle_top_up(oracle, &value, tally_total(tally) + 1, tally, err);
	}
	return r;
}

int threshold_find(struct oracle *oracle, const struct rates *rates, uint64_t step,
		   struct threshold *threshold, struct error *err)
{
	struct threshold ends = *threshold;
	struct tally failing = { 0 };
	struct tally passing = { 0 };
	/* The order of magnitude comes first, since a limit may be anything up to "unlimited". */
	int r = narrow(oracle, rates, 0, threshold, err);

	if (r == 0)
		r = narrow(oracle, rates, step, threshold, err);
	if (r == 0)
		r = spot_check(oracle, threshold->fails, ends.fails, &failing, err);
	if (r == 0)
		r = spot_check(oracle, threshold->passes, ends.passes, &passing, err);
	if (r < 0)
		return r;
	if ((passing.hits > 0 && rates->passing.hits == 0) || (failing.passes > 0 && !rates->flaky))
		return 0;
	return confirm(oracle, rates, threshold, err);
}
