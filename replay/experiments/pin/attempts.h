/* Replays under given schedules, which is all that the steps of pinning do. */
#pragma once

#include "replay/trials/pool.h"

struct attempts {
	struct replay_pool *pool;
	/* If it passed, any failure is a hit. Otherwise only its own failure is. */
	const struct loaded_record *target;
	struct changes common;
};

struct attempt {
	/* Set by the caller. Without a schedule, the target is replayed as it is. */
	struct pin pin;
	const char *out; /* as in struct trial */
	bool is_watched; /* it must also be shown to use the recorded files */

	/* Set by attempts_run, which also fills in `pin.log`. */
	bool is_done;
	bool is_hit;
	char *failure; /* its title, if it failed in any way */
	char *doubt;   /* why it says nothing about the test, or NULL */
};

#define cleanup_attempt cleanup(attempt_release)

/* -ECANCELED if the pool is over before all are done. */
int attempts_run(struct attempts *attempts, struct attempt *batch, size_t count, struct error *err);
/* How many keep the pool busy. */
size_t attempts_width(const struct attempts *attempts);
void attempt_release(struct attempt *attempt);
void attempts_release_batch(struct attempt *batch, size_t count);
