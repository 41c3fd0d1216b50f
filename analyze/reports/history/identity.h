/*
 * Which entry a failure belongs to. An entry answers to every group key that it has ever had, and
 * keeps a sample from which it gets a new key when the signature rules change.
 *
 * A failure that says next to nothing, such as a bare "exit 1", shares its group with unrelated
 * ones. Its key is GROUP/TEST, so that each test has a history of its own.
 */
#pragma once

#include "analyze/reports/history/sample.h"
#include "analyze/reports/history/sql.h"

/* One failed run, as far as its entry goes. */
struct failure {
	const char *group;
	const char *title;
	const char *kind;
	const char *type;
	const char *test;
	bool by_test; /* its words, however many, say nothing of other tests */
};

/* Both give the entry, or 0. */
int64_t identity_of_key(struct sql *db, const char *key);
int64_t identity_of_run(struct sql *db, const char *group, const char *test);
/* The entry of a failure, or 0 if it has none yet. */
int64_t identity_find(struct sql *db, const struct failure *failure);
/* The same for a writer: the entry keeps the failure's key. */
int64_t identity_recognize(struct sql *db, const struct failure *failure);
int64_t identity_create(struct sql *db, const struct failure *failure, const struct sample *sample);

/* Gives today's key to each entry from older rules, in a transaction of its own. */
int identity_refresh(struct sql *db, struct error *err);
