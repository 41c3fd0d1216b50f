/* Searches for a schedule under which a flaky record fails every time, and writes that run down. */
#pragma once

#include "replay/trials/pool.h"

#define PIN_SEEDS 2000

struct pin_request {
	long seeds;	 /* to try before giving up; 0 for PIN_SEEDS */
	const char *out; /* for the new record; NULL: where the next replay would go */
	bool loose;	 /* the same cause is enough */
	bool no_namespace;
};

enum pin_verdict {
	PIN_INCONCLUSIVE,
	PIN_NOT_FOUND,
	PIN_PINNED,
};

struct pinning {
	enum pin_verdict verdict;
	char *reason;	/* one sentence */
	uint64_t seeds; /* that were tried, up to the one that was used */
	char *dir;	/* the pinned record, or the best one if it is inconclusive; or NULL */
	char *title;	/* of the failure in `dir` */
	struct pin pin; /* of the record in `dir` */
	struct seed_search replays; /* how often that record failed again */
	struct strv notes;
};

#define cleanup_pinning cleanup(pinning_release)

/*
 * On the record of a failure it looks for the same failure, and on that of a pass for any. It fails
 * only for bad input: a machine that cannot pin gives PIN_INCONCLUSIVE. The result is also stored
 * in the original record, as RECORD_PIN.
 */
int pin_record(struct replay_pool *pool, const struct loaded_record *loaded,
	       const struct pin_request *request, struct pinning *ret, struct error *err);
void pinning_release(struct pinning *pinning);

const char *pin_verdict_name(enum pin_verdict verdict);
json_t *pinning_to_json(const struct loaded_record *loaded, const struct pinning *pinning);
