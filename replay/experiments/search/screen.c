#include "replay/experiments/search/screen.h"

#include "base/alloc.h"
#include "replay/experiments/search/contrast.h"

#define SCREENING_TRIALS 20
#define STANDS_OUT 0.05

/* A variant that breaks the test, perhaps by a slow timeout, is not worth more trials. */
static bool breaks_test(const struct variant *variant)
{
	return variant->tally.others >= CONFIRMATIONS &&
	       variant->tally.others == tally_total(&variant->tally);
}

/* In rounds, so that all have had their turn if the time runs out. */
static int run_screening(struct oracle *oracle, struct variant *unchanged, struct variant *variants,
			 size_t count, struct error *err)
{
	for (size_t size = 0; size < SCREENING_TRIALS;) {
		size += MAX_OF(oracle->width, (size_t)CONFIRMATIONS);
		/* Every variant is compared with the unchanged run, so that gets twice the trials.
		 */
		int r = oracle_top_up(oracle, unchanged->question, 2 * size, &unchanged->tally,
				      err);

		for (struct variant *variant = variants; r == 0 && variant < variants + count;
		     variant++)
			if (!breaks_test(variant))
				r = oracle_top_up(oracle, variant->question, size, &variant->tally,
						  err);
		if (r < 0)
			return r;
	}
	return 0;
}

static bool stands_out(const struct tally *variant, const struct tally *unchanged,
		       enum answer counted)
{
	size_t total = tally_total(variant);
	bool always = tally_count(variant, counted) == total &&
		      tally_count(unchanged, counted) < tally_total(unchanged);

	return always || contrast_p_value(variant, unchanged, counted) < STANDS_OUT;
}

static enum effect suspected_effect(const struct tally *variant, const struct tally *unchanged)
{
	if (stands_out(variant, unchanged, ANSWER_HIT))
		return EFFECT_RAISES;
	return stands_out(variant, unchanged, ANSWER_PASS) ? EFFECT_LOWERS : EFFECT_NONE;
}

int screen_variants(struct oracle *oracle, struct variant *unchanged, struct variant *variants,
		    size_t count, struct error *err)
{
	struct tally controls = { 0 };
	size_t suspects = 0;
	int r = run_screening(oracle, unchanged, variants, count, err);

	if (r < 0)
		return r;
	for (size_t i = 0; i < count; i++)
		suspects += suspected_effect(&variants[i].tally, &unchanged->tally) != EFFECT_NONE;

	for (struct variant *variant = variants; r >= 0 && variant < variants + count; variant++) {
		enum effect suspected = suspected_effect(&variant->tally, &unchanged->tally);
		struct tally fresh = { 0 };
		struct tally control = { 0 };

		if (suspected == EFFECT_NONE)
			continue;
		r = contrast_run(oracle, (struct contrast_arm){ variant->question, &fresh },
				 (struct contrast_arm){ unchanged->question, &control },
				 suspected == EFFECT_RAISES ? ANSWER_HIT : ANSWER_PASS,
				 SCREEN_RISK / (double)suspects, err);
		tally_merge(&variant->tally, &fresh);
		tally_merge(&controls, &control);
		if (r == 1)
			variant->effect = suspected;
	}
	tally_merge(&unchanged->tally, &controls);
	return MIN_OF(r, 0);
}
