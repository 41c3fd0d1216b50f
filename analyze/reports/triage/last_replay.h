/* The replay that says most about a cause: the latest that differed, or else the latest. */
#pragma once

#include "analyze/compare/diff/console_diff.h"
#include "analyze/reports/triage/triage.h"

struct last_replay {
	char *dir;
	json_t *report; /* its replay.json */
	struct console_diff diff;
};

#define cleanup_last_replay cleanup(last_replay_release)

/* False if no record of the cause was replayed. `config` is as in struct analysis_options. */
bool last_replay_find(const struct triage *triage, const struct cause *cause, const char *config,
		      struct last_replay *ret);
void last_replay_release(struct last_replay *replay);
