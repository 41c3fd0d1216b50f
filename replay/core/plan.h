/* What a replay is going to run: the record with its changes, fitted to this machine. */
#pragma once

#include "capture/secret/secrets.h"
#include "replay/core/replay.h"

struct plan {
	struct record record; /* its `dir` is still the original's, where the kept files are */
	/* As requested: before seeds were pinned, and before the conditions were fitted. */
	struct strv wanted_argv;
	struct strv wanted_env;
	json_t *wanted_conditions;
	struct secrets secrets;
	struct strv missing_secrets; /* the names of those that the caller lacks */
	struct strv writable;	     /* from --allow-write and refail.json */
	double timeout;
	int timeout_signal;
	bool want_stacks;
	bool borrows_manifest; /* the sealed replay owns it, since a copy can take 50 MB */
};

#define cleanup_plan cleanup(plan_release)

/* Also starts the replay's pinned seeds and notes. `out` is resolved. */
int plan_make(const struct loaded_record *loaded, const struct changes *changes, const char *out,
	      struct plan *plan, struct replay *replay, struct error *err);
void plan_release(struct plan *plan);

/* Whether nothing gives a time limit, so that the replay gets plan_patience of its duration. */
bool plan_guesses_timeout(const struct record *original, const struct changes *changes);
double plan_patience(double seconds);
