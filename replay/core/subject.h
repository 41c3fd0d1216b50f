/* A record that is open for replaying, with what every replay of it is compared against. */
#pragma once

#include "analyze/run/analysis.h"

struct subject {
	struct record record; /* with its manifest */
	struct analysis analysis;
	char *path;    /* as the user named it: a folder or a pack */
	char *scratch; /* a temporary folder that lives as long as the subject, or NULL */
};

#define cleanup_subject cleanup(subject_release)

/* Takes a record in any state, a legacy record or a pack. Never changes it. */
int subject_open(const char *path, struct subject *ret, struct error *err);
/* The same for reading only: it does not look for the files of a record that kept none. */
int subject_open_with(const char *path, const struct analysis_options *options, struct subject *ret,
		      struct error *err);
void subject_release(struct subject *subject);
