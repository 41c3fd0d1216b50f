/* Tries seed after seed. */
#pragma once

#include "replay/experiments/pin/attempts.h"
#include "replay/pin/seeds.h"

struct search {
	struct attempts *attempts;
	struct schedule base;
	struct lessons lessons;
	struct seed_search count; /* the next seed is one past `count.tried` */
	uint64_t doubtful;	  /* of those tried, the ones that say nothing */
	char *doubt;		  /* about the first of them */
	char *unfaithful;	  /* why the one watched replay proves nothing, or NULL */
	char *other_failure;	  /* the title of the first that was not the one looked for */
	uint64_t other_failures;
	struct {
		VEC_OF(struct schedule);
	} spares;  /* a few of the hits that measuring the rate has met */
	int loose; /* a bit for each enum loose that any seed met */
};

#define cleanup_search cleanup(search_release)

/* Goes on until a seed is a hit, or `most` have been tried. Then `hit->is_hit` says which. */
int search_next_hit(struct search *search, uint64_t most, struct attempt *hit, struct error *err);
/* Tries some more seeds, for a short while, so that `count` gives a rate. */
int search_measure_rate(struct search *search, uint64_t most, double seconds, struct error *err);
void search_release(struct search *search);
