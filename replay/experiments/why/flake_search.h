/* Looks for what makes a flaky record flaky, by holding one source of chance still at a time. */
#pragma once

#include "replay/experiments/search/experiment.h"
#include "replay/experiments/search/screen.h"
#include "replay/experiments/why/flake_sources.h"

struct source_result {
	const struct flake_source *source;
	char *change;	     /* what was done: "address randomization off" */
	const char *skipped; /* why it was not tried, or NULL */
	struct tally tally;
	enum effect effect;
};

struct flake_search {
	VEC_OF(struct source_result); /* the largest effect first, and the skipped last */
	struct tally unchanged;

	/* The record that fails most reliably, if one fails more often than the original. */
	char *best_dir;
	char *best_change;
	struct tally best;
};

/* For a record that does not reproduce. Returns 1 if the recorded time or host name revives it. */
int flake_search_revive(struct experiment *experiment, struct error *err);
/* `baseline` holds earlier replays of the record. */
int flake_search_run(struct experiment *experiment, const struct tally *baseline,
		     struct flake_search *search, struct error *err);
void flake_search_release(struct flake_search *search);
