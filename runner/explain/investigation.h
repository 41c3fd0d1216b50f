/* `explain`: runs the other commands on one failure, each as far as the earlier ones allow. */
#pragma once

#include "replay/trials/pool.h"
#include "runner/cli/command.h"
#include "runner/explain/passes.h"

/* In the order in which they run. Each has the name of its command. */
enum step_kind {
	STEP_REPLAY,
	STEP_STABILITY,
	STEP_PIN,
	STEP_WHY,
	STEP_MINIMIZE,
	STEP_BISECT,
	STEP_LOCALIZE,
	STEP_COUNT,
};

struct explain_request {
	struct pool_options pool;
	const char *only;
	const char *passing;
	const char *checkout;
	const char *good;
	const char *build;
	struct strv files;
	struct strv hold;
	bool no_namespace;
};

/* Has either `result` or `skipped`. */
struct step_outcome {
	json_t *result; /* what the command prints under --json */
	char *skipped;	/* why not, and what would enable it */
	char *command;	/* that was run, as a user would type it; or NULL */
};

struct investigation {
	/* Set by the caller. */
	const struct loaded_record *loaded;
	const struct explain_request *request;
	const struct command *const *commands; /* ends with NULL */

	struct step_outcome steps[STEP_COUNT];
	struct loaded_record replayed; /* the first replay's record, if it reproduced */
	char *run;		       /* the record that the steps work on */
	char *forced_facts; /* "host name", if only a replay that had it reproduced; or NULL */
	struct passes passes;
	double deadline;
};

#define cleanup_investigation cleanup(investigation_release)

/* Fails only if the record cannot be replayed. A later step's error is its reason to be skipped. */
int investigation_run(struct investigation *investigation, struct error *err);
void investigation_release(struct investigation *investigation);

const char *step_name(enum step_kind kind);
/* The step's result, or for `stability` its one row; NULL if it was skipped. */
const json_t *step_result(const struct investigation *investigation, enum step_kind kind);
bool step_says(const struct investigation *investigation, enum step_kind kind, const char *verdict);
/* Whether the record itself, and not only a pinned copy, failed again. */
bool investigation_reproduced(const struct investigation *investigation);
