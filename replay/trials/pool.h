/* Runs many replays for an experiment: side by side, within a time budget, here or on a farm. */
#pragma once

#include "replay/core/replay.h"

struct pool_options {
	long jobs;		 /* at a time; 0 means 1 */
	double budget;		 /* seconds for the pool's whole life; 0 for no limit */
	bool load;		 /* keep the CPUs busy wherever a trial runs */
	const char *via;	 /* a command prefix that runs a job elsewhere and waits, or NULL */
	struct strv allow_write; /* for every trial, as in its changes; borrowed */
	/* Told before each batch and after each trial; may be NULL. */
	void (*progress)(size_t done, size_t total, const char *activity);
};

struct trial {
	/* Set by the caller. */
	const struct loaded_record *loaded;
	struct changes changes;
	const char *out; /* keep the replay here, as a whole record; NULL makes it disposable */
	bool discard;	 /* remove a disposable replay at once: only its report is wanted */

	/* Set by pool_run. */
	bool done;
	enum trial_class class; /* TRIAL_UNFAITHFUL unless it is done */
	enum verdict verdict;
	bool failed;	/* the replayed run failed, in whatever way */
	json_t *report; /* see replay_to_json */
	char *dir;	/* the replay's record; a disposable one lasts until trial_release */
	char *trouble;	/* why it is not done: the replay was refused, or its job was lost */
};

struct replay_pool {
	struct pool_options options;
	/* A private folder that the jobs can see too, for files that changes refer to. */
	char *scratch;
	const char *activity; /* for the progress line; the caller sets it */
	struct strv launcher; /* `via` as words */
	double deadline;
	size_t replays; /* trials finished so far */
	size_t serial;
};

#define cleanup_pool cleanup(pool_close)

/* Starts catching Ctrl-C. With `via`, the scratch folder is made beside the record `near`. */
int pool_open(const struct pool_options *options, const char *near, struct replay_pool *ret,
	      struct error *err);
void pool_close(struct replay_pool *pool);

/*
 * Runs the trials and waits for them. When the pool is over it ends those that are running and
 * returns 0 with some not done. It fails only if every trial had trouble, with the first one's.
 */
int pool_run(struct replay_pool *pool, struct trial *trials, size_t count, struct error *err);
/* Ctrl-C was pressed or the budget is spent: give the best answer so far. */
bool pool_is_over(const struct replay_pool *pool);

void trial_release(struct trial *trial);
