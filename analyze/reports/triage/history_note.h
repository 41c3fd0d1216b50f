/* A cause's entry in the history (see history_lookup), in words. */
#pragma once

#include "analyze/reports/triage/triage.h"

/* Gives each cause its entry in the history at `path`, and with it any bisected commit. */
int triage_add_history(struct triage *triage, const char *path, struct error *err);

/* "reported", "claimed by ada", or NULL if nobody has done anything about it. */
char *history_state_note(const json_t *entry);
/* "began between 1a2b3c4 and 5d6e7f8", "unstable", or NULL. */
char *history_pattern_note(const json_t *entry);
/* The status and both notes on one line. */
ALLOCATES char *history_note(const struct cause *cause);
