/* Takes secrets out of a stored record, with its replays and its reports. */
#pragma once

#include "capture/record/record.h"
#include "capture/secret/secrets.h"

struct scrub {
	const struct secrets *known; /* besides those that are found in the record itself */
	const struct strv *names;    /* variables that are secret whatever they hold */
	const struct strv *excludes; /* globs of kept files that are to go */
	bool dry_run;

	/* A result quotes the logs, so this makes it anew for a record whose logs have changed. */
	void (*summarize)(struct record *record);
	struct map *searched; /* as for content_of_entry_find_secret */
};

/*
 * Appends to `changed` each file that it rewrites, relative to the record, and the recorded path of
 * each kept file that it drops. The record changes in one step, and only if there is any.
 */
int scrub_record(const struct scrub *scrub, const char *dir, struct strv *changed,
		 struct error *err);
