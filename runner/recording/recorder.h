/* Recording one run. Whatever goes wrong with the record, the test runs and its result stands. */
#pragma once

#include "capture/record/record.h"

struct recording {
	const struct strv *argv;
	const char *out;  /* -o, or NULL */
	const char *root; /* used without `out` */
	const char *name; /* NULL to guess one */
	const struct strv *labels;
	const struct strv *limits;
	const struct strv *plain_variables;
	const struct strv *secret_variables;
	const struct settings *settings;
	bool is_under_ctest;
};

/* Returns the test's exit status, or dies of its signal. It fails only for a bad --limit. */
int recorder_run(const struct recording *recording, struct error *err);
