/* Finds out how little of a failing schedule the failure needs. */
#pragma once

#include "replay/experiments/pin/attempts.h"

/*
 * Both take a hit, and always leave one. They stop at `deadline`, a time of clock_seconds, with
 * what they have.
 */

/* Turns the seed's forced switches into a list, and cuts that down. */
int simplify_switches(struct attempts *attempts, struct pin *hit, double deadline,
		      struct error *err);
/* Sets `needed_chance`, by giving each source of chance the values of other seeds. */
int simplify_chance(struct attempts *attempts, struct pin *hit, double deadline, struct error *err);
