/* Reads entries from the history, each with the verdict of its nights. */
#pragma once

#include "analyze/reports/history/intake.h"
#include "analyze/reports/history/trend.h"

/* The nights of a strip. A fixed entry leaves the list once it has left the strip. */
#define STRIP_NIGHTS 30

struct event {
	int64_t time_ns;
	char *what; /* "detected", "claimed", "fixed", "reopened", "bisected", "note", … */
	char *value;
};

/* One cause of failures. What nobody has said is NULL or 0. */
struct history_entry {
	int64_t id;
	char *title;
	char *kind;
	char *type;
	/* detected, reported, claimed, patch, fixed, reopened, duplicate or not-a-bug */
	char *state;
	char *owner;
	char *report;
	char *patch;
	char *fix_commit;
	char *quarantine; /* the last day on which it fails no job */
	int64_t duplicate_of;
	json_t *bisection; /* see lifecycle_set_bisection */
	char *record;	   /* of its latest failure */
	struct strv keys;
	struct strv tests;
	struct strv cases;
	struct {
		VEC_OF(struct event);
	} events;
	struct trend trend;
};

struct ledger {
	VEC_OF(struct history_entry); /* the most urgent first: new, returned, known, fixed */
	struct nights nights;
};

#define cleanup_ledger cleanup(ledger_release)

/* Reads the entries with these ids, or all of them if `ids` is NULL. */
int ledger_read(struct sql *db, const struct entry_ids *ids, struct ledger *ret, struct error *err);
void ledger_release(struct ledger *ledger);

/* Someone said that it is fixed, and later runs bear that out. */
bool history_entry_is_confirmed(const struct history_entry *entry);
/* Neither closed nor long fixed. */
bool history_entry_is_current(const struct ledger *ledger, const struct history_entry *entry);

static inline size_t ledger_strip_start(const struct ledger *ledger)
{
	return ledger->nights.count - MIN_OF(ledger->nights.count, STRIP_NIGHTS);
}

/* What `history show --json` prints. */
json_t *history_entry_to_json(const struct ledger *ledger, const struct history_entry *entry);
