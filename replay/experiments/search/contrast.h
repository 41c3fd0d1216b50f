/* Whether one variant of a run gives an answer more often than another, beyond chance. */
#pragma once

#include "replay/experiments/search/oracle.h"

/* Fisher's exact test, one-sided: the chance of `a` leading `b` this far if their rates are equal.
 */
double contrast_p_value(const struct tally *a, const struct tally *b, enum answer counted);

struct contrast_arm {
	const void *question;
	struct tally *tally; /* added to; the trials that it holds already are used */
};

/*
 * Runs both arms in doubling rounds, of 10 to 160 trials each, until the lead of `a` is clear or
 * plainly absent. Returns 1 or 0. With equal rates it returns 1 with a chance of at most `risk`.
 */
int contrast_run(struct oracle *oracle, struct contrast_arm a, struct contrast_arm b,
		 enum answer counted, double risk, struct error *err);
