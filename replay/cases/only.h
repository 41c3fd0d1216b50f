/* What --only does: it follows one test case of a record. */
#pragma once

#include "replay/core/changes.h"
#include "replay/core/loaded_record.h"

/* The record's failed test cases, in the order of its failures. */
void cases_list_failed(const struct analysis *analysis, struct strv *names);

/* Judges by `test` alone. Refuses a name that the record's log does not have. */
int case_follow(struct loaded_record *loaded, const char *test, struct error *err);
/*
 * The same, and adds to `changes` what runs it alone, so the harness may know the name instead.
 * Returns 0 if the other cases have to run too, and else 1.
 */
int case_isolate(struct loaded_record *loaded, const char *test, struct changes *changes,
		 struct error *err);
