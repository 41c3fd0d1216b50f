/* Results on their way into the history, read from records or from JUnit XML. */
#pragma once

#include "analyze/reports/history/sample.h"

struct result {
	char *identity; /* the same each time this run is read, also from a copy */
	char *test;
	char *suite; /* of a JUnit report, or NULL */
	uint64_t command_hash;
	struct strv labels;
	char *commit;
	int64_t started_ns;

	char *seed;

	struct run_failures failures; /* none for a pass; the rest is for a run that has some */
	bool ran_all_cases;
	char *record;	      /* its folder or pack, or NULL */
	struct sample sample; /* where there is no folder to take one from */
};

struct batch {
	VEC_OF(struct result);

	/* Set by the caller: they hold for every result, over what it says itself. */
	const char *commit;
	const char *date; /* "2026-01-31" */
	const struct strv *labels;
	const struct strv *runner_reports; /* applied to the records; may be NULL */
	const char *config;		   /* the refail.json for the records, or NULL */

	/* Runs that say nothing about their test, and are left out. */
	size_t skipped; /* or failed as expected */
	size_t infrastructure;
	size_t running;
	struct strv damaged; /* one error for each */
};

#define cleanup_batch cleanup(batch_release)

/*
 * Each of the NULL-terminated paths is a folder of records, one record, a pack or a JUnit file.
 * Finding no run is an error, though one report among several may be empty, as a shard's can be.
 */
int batch_read(struct batch *batch, char *const *paths, struct error *err);
void batch_release(struct batch *batch);
