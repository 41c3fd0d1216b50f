/*
 * Finds which of several variants of a flaky run change its rate. Every variant gets a short
 * screening. Those that stand out are then set against the unchanged run with fresh trials, and
 * only these decide, so that picking the luckiest of many cannot pass for an effect.
 */
#pragma once

#include "replay/experiments/search/oracle.h"

/* The chance of finding any effect at all in a test that none of the variants affects. */
#define SCREEN_RISK 0.001

enum effect {
	EFFECT_NONE,
	EFFECT_RAISES,
	EFFECT_LOWERS, /* it passes more often; failing in another way is no effect */
};

struct variant {
	const void *question; /* set by the caller */
	struct tally tally;
	enum effect effect;
};

/* `unchanged->tally` may hold earlier trials. */
int screen_variants(struct oracle *oracle, struct variant *unchanged, struct variant *variants,
		    size_t count, struct error *err);
