/* A record that is open for replaying, with what every replay of it is compared against. */
#pragma once

#include "analyze/compare/run/analysis.h"

struct loaded_record {
	struct record record; /* with its manifest */
	struct analysis analysis;
	char *path;    /* as the user named it: a folder or a pack */
	char *only;    /* the test case that `analysis` and every replay are judged by, or NULL */
	char *scratch; /* a temporary folder that lives as long as this struct, or NULL */
};

#define cleanup_loaded_record cleanup(loaded_record_release)

/* Takes a record in any state, a legacy record or a pack. Never changes it. */
int loaded_record_open(const char *path, struct loaded_record *ret, struct error *err);
/* The same for reading only: it does not look for the files of a record that kept none. */
int loaded_record_open_with(const char *path, const struct analysis_options *options,
			    struct loaded_record *ret, struct error *err);
/* From here on only this test case counts; with NULL, all do again. */
int loaded_record_follow(struct loaded_record *loaded, const char *test, struct error *err);
void loaded_record_release(struct loaded_record *loaded);
