/* What --only does: it follows one test case of a record. */
#pragma once

#include "replay/core/changes.h"
#include "replay/core/loaded_record.h"

/* The record's failed test cases, in the order of its failures. */
void cases_list_failed(const struct analysis *analysis, struct strv *names);

/* Judges by `test` alone. Refuses a name that the record's log does not have. */
int case_follow(struct loaded_record *loaded, const char *test, struct error *err);

enum case_isolation {
	CASE_ALONE,
	CASE_WITHOUT_FILTER, /* so all cases run */
	CASE_NEEDS_OTHERS    /* the record's case passes by itself, so all run to judge a change
			      */
};

/*
 * As case_follow, and adds to `changes` what runs the case alone. The harness may know a name that
 * the log does not have. Returns an enum case_isolation.
 */
int case_isolate(struct loaded_record *loaded, const char *test, struct changes *changes,
		 struct error *err);
