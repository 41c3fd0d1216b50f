/* Replays one record of each cause of a regression. */
#pragma once

#include "analyze/reports/triage/triage.h"
#include "replay/core/outputs.h"
#include "replay/trials/pool.h"

struct cause_replay {
	const struct cause *cause;
	enum verdict verdict;
	char *reason;
	char *out;	/* the replay's folder; NULL if there was none, and then so are the rest */
	json_t *report; /* see replay_to_json */
	struct output_files outputs; /* only if arguments were added */
	char *stale_build;	     /* see stale_build_describe */
};

struct cause_replays {
	VEC_OF(struct cause_replay);
};

#define cleanup_cause_replays cleanup(cause_replays_release)

/*
 * Appends a result for each cause but the infrastructure's. A record that has several causes runs
 * once. With an `out` folder, each replay goes there under its cause's letter.
 */
void causes_replay(struct replay_pool *pool, const struct triage *triage,
		   const struct changes *changes, const char *out, struct cause_replays *results);
void cause_replays_release(struct cause_replays *results);

json_t *cause_replay_to_json(const struct cause_replay *result);
