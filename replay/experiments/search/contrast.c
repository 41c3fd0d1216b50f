#include "replay/experiments/search/contrast.h"

#include <math.h>

#include "analyze/reports/stats/rate.h"

#define FIRST_ROUND 10
#define ROUNDS 5
/* A lead that chance alone gives this often is not worth another round. */
#define HOPELESS 0.2

double contrast_p_value(const struct tally *a, const struct tally *b, enum answer counted)
{
	size_t in_a = tally_total(a);
	size_t in_b = tally_total(b);
	size_t events = tally_count(a, counted) + tally_count(b, counted);
	double p = 0;

	for (size_t k = tally_count(a, counted); k <= MIN_OF(in_a, events); k++)
		p += exp(log_choose(in_a, k) + log_choose(in_b, events - k) -
			 log_choose(in_a + in_b, events));
	return MIN_OF(p, 1.0);
}

/* "Always" and "never" take many trials to tell from "nearly always" and "seldom". */
static bool may_be_absolute(const struct tally *a, const struct tally *b, enum answer counted)
{
	return tally_count(a, counted) == tally_total(a) || tally_count(b, counted) == 0;
}

static size_t missing(struct contrast_arm arm, size_t size)
{
	return size - MIN_OF(size, tally_total(arm.tally));
}

/*
 * The arms take turns in a shuffled order, so that whatever changes with time, such as the
 * machine's load or a seed taken from the clock, favours neither.
 */
static int fill_arms(struct oracle *oracle, struct contrast_arm a, struct contrast_arm b,
		     size_t size, struct error *err)
{
	int r = 0;

	for (size_t left; r == 0 && (left = missing(a, size) + missing(b, size)) > 0;) {
		struct contrast_arm next =
			(size_t)nrand48(oracle->shuffle) % left < missing(a, size) ? a : b;
		size_t total = MIN_OF(size, tally_total(next.tally) + oracle->width);

		r = oracle_top_up(oracle, next.question, total, next.tally, err);
	}
	return r;
}

int contrast_run(struct oracle *oracle, struct contrast_arm a, struct contrast_arm b,
		 enum answer counted, double risk, struct error *err)
{
	for (int round = 0; round < ROUNDS; round++) {
		int r = fill_arms(oracle, a, b, (size_t)FIRST_ROUND << round, err);

		if (r < 0)
			return r;
		double p = contrast_p_value(a.tally, b.tally, counted);

		/* Every look is another chance to be fooled, so the looks share the risk. */
		if (p <= risk / ROUNDS)
			return 1;
		if (round > 0 && p > HOPELESS && !may_be_absolute(a.tally, b.tally, counted))
			break;
	}
	return 0;
}
