/* How reliably a record reproduces. */
#pragma once

#include "analyze/reports/stats/rate.h"
#include "replay/trials/pool.h"

#define STABILITY_NO_REPLAY "no replay was run"

enum stability_verdict {
	STABILITY_STABLE,
	STABILITY_FLAKY,
	STABILITY_NEVER,
	STABILITY_INCONCLUSIVE,
};

/* One way in which replays ended. */
struct seen_outcome {
	enum verdict verdict;
	char *signature;
	char *title;
	size_t count;
};

struct stability {
	char *path;
	char *name;
	char *title;
	enum stability_verdict verdict;
	size_t replays;
	size_t reproduced;
	size_t unfaithful;
	size_t lost; /* asked for, but never run to an end */
	struct {
		VEC_OF(struct seen_outcome);
	} outcomes;
	bool has_new_seeds;
	struct strv failing_seeds; /* of those new ones */
	char *doubt;		   /* why it is inconclusive, or NULL */
	json_t *drift;		   /* of the replay that says most, or NULL */
};

struct stabilities {
	VEC_OF(struct stability);
};

/*
 * Replays each record `times` times, and appends one result for each. If the changes have a
 * `new_seed`, each replay gets another, drawn from that one.
 */
int stability_measure(struct replay_pool *pool, const struct loaded_record *records, size_t count,
		      size_t times, const struct changes *changes, struct stabilities *out,
		      struct error *err);
void stabilities_release(struct stabilities *stabilities);

/* For one or more trials of one record, which the caller has run itself. */
struct stability stability_of_trials(const struct trial *trials, size_t times);
/* Puts it where `show` and the reports find it. A record that cannot be written goes without. */
void stability_store(const struct stability *stability);
void stability_release(struct stability *stability);

const char *stability_verdict_name(enum stability_verdict verdict);
/* No rate is quoted over unfaithful replays. */
bool stability_has_rate(const struct stability *stability);
/* One sentence: what follows from it. */
ALLOCATES char *stability_conclusion(const struct stability *stability);
json_t *stability_to_json(const struct stability *stability);
