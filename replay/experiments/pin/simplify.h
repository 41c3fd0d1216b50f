/* Finds out how little of a failing schedule the failure needs. */
#pragma once

#include "replay/experiments/pin/attempts.h"

/*
 * Each takes a hit, and always leaves one. It stops at `deadline`, a time of clock_seconds, with
 * what it has.
 */

/* Turns the seed's forced switches into a list, and cuts that down. */
int simplify_switches(struct attempts *attempts, struct pin *hit, double deadline,
		      struct error *err);
/* Cuts `spare` down too, and takes that for the hit's schedule if it ends with fewer switches. */
int simplify_spare(struct attempts *attempts, struct pin *hit, const struct schedule *spare,
		   double deadline, struct error *err);
/* Sets `needed_chance`, by giving each source of chance the values of other seeds. */
int simplify_chance(struct attempts *attempts, struct pin *hit, double deadline, struct error *err);
