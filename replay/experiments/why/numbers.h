/* Thresholds for the causes that are numbers: resource limits and numeric arguments. */
#pragma once

#include "replay/experiments/search/isolate.h"
#include "replay/experiments/search/threshold.h"
#include "replay/experiments/why/factors.h"

/*
 * Varies one member of an explanation while the others stay as in the failing run. Returns 1 with
 * a confirmed threshold, and 0 if the factor is no number or has none.
 */
int numbers_find_threshold(struct experiment *experiment, const struct differences *factors,
			   const struct rates *rates, const struct explanation *explanation,
			   size_t factor, struct threshold *ret, struct error *err);
/* Whether a factor is a limit that counts bytes. */
bool numbers_are_bytes(const struct difference *factor);
/* How closely its threshold is sought. */
uint64_t numbers_step(const struct difference *factor);
