/* Finding the drift of a replay, apart from that of its files. */
#pragma once

#include "capture/record/drift.h"
#include "capture/record/record.h"

/* What the changes, and any edit of cmd.args or cmd.env, asked for. */
void audit_requests(const struct record *original, const struct record *changed,
		    const json_t *changes, struct drift *drift);
/* Where the conditions that this machine can give fall short of the wanted ones. */
void audit_conditions(const json_t *wanted, const json_t *fitted, struct drift *drift);
/* What a record cannot bring along: its job and its hour. */
void audit_surroundings(const struct record *record, struct drift *drift);
/* Whether the record has all of its standard input. */
void audit_stdin(const struct record *record, struct drift *drift);
/* Whether the replay wanted input from a descriptor or a terminal, which no record has. */
void audit_unrecorded_input(const struct record *replayed, struct drift *drift);
/* Whether the program that ran is the recorded one. */
void audit_program(const struct record *original, const struct record *replayed, bool is_requested,
		   struct drift *drift);

/* Takes the dead jobserver of make out of an environment. */
void audit_drop_jobserver(struct strv *env);
