/* Connects the searches to real replays: what `why` and `minimize` have in common. */
#pragma once

#include "replay/experiments/search/oracle.h"
#include "replay/trials/pool.h"

#define EXPERIMENT_TRIES 20

struct experiment_options {
	struct pool_options pool;
	long tries;	  /* replays without the failure before giving up; 0 for the default */
	struct strv hold; /* glob patterns for what is never varied */
	const char *out;  /* for the resulting record; NULL: where the next replay would go */
	bool loose;
	bool no_namespace;
};

/* Whether the record gives an experiment anything to work on. */
enum standing {
	STANDING_INCONCLUSIVE, /* the replays were not faithful, or the time ran out */
	STANDING_NOT_REPRODUCED,
	STANDING_REPRODUCED,
};

struct experiment {
	/* Set by the caller. */
	struct replay_pool *pool;
	const struct loaded_record *loaded;
	const struct experiment_options *options;
	/* Make whole records, and keep that of the first hit of the latest batch that had one. */
	bool keep_hits;

	enum standing standing;
	struct tally baseline; /* replays without a change */
	json_t *report;	       /* of one of those: a hit, if there was one */
	bool cut_short;	       /* by Ctrl-C or the time budget */
	struct strv notes;     /* what the user should know of the answer's limits */

	struct changes common; /* what every trial starts from */
	bool troubled;
	char *latest_hit;
	struct strv batch_files;
	size_t serial;
};

#define cleanup_experiment cleanup(experiment_release)

/* An oracle that answers each question by a replay. */
struct replayer {
	struct oracle oracle;
	struct experiment *experiment;
	/* Adds the changes that a question stands for. */
	int (*describe)(const void *context, const void *question, struct changes *changes,
			struct error *err);
	const void *context;
};

struct replayer replayer_for(struct experiment *experiment,
			     int (*describe)(const void *, const void *, struct changes *,
					     struct error *),
			     const void *context);

/* Replays the record unchanged, and sets `standing`. Refuses the record of a pass. */
int experiment_begin(struct experiment *experiment, struct error *err);
/* Takes a search's result, and turns "the time is up" into success with `cut_short` set. */
int experiment_end_search(struct experiment *experiment, int result);
void experiment_release(struct experiment *experiment);

/* Whether --hold covers a variable, an argument, a file or a condition. */
bool experiment_holds(const struct experiment *experiment, const char *name);
PRINTF_LIKE(2, 3) void experiment_note(struct experiment *experiment, const char *format, ...);
/* For `describe`: the name of a new file, which is removed when its batch of trials is over. */
const char *experiment_batch_file(struct experiment *experiment);
/* Moves the kept hit to the options' `out`. */
int experiment_publish_hit(struct experiment *experiment, char **ret_dir, struct error *err);
