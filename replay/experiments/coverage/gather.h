/* Replays a regression's records for their coverage. */
#pragma once

#include "replay/experiments/coverage/inputs.h"
#include "replay/trials/pool.h"

struct gather_options {
	const char *tracefile; /* see struct counters */
	bool current;	       /* start with today's files */
	bool whole_runs;       /* split no program into its test cases */
	bool no_namespace;
};

/*
 * Adds every run to the localization, or leaves it out with a reason. A run counts only if its
 * replay ends as it did. The counters of two builds are never mixed: if the kept files give no
 * coverage, or are another build than today's, it starts again with today's, and warns of that.
 */
int gather_coverage(struct replay_pool *pool, struct inputs *inputs,
		    const struct gather_options *options, struct localization *localization,
		    struct error *err);
