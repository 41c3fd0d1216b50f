/* The options that decide which runs of a regression count as failed. */
#pragma once

#include "analyze/reports/triage/triage.h"
#include "runner/cli/options.h"

struct judging_options {
	struct strv runner_reports;
	const char *config;
};

/* For OPTION_INCLUDE. */
extern const struct option_spec judging_option_specs[];

/* regression_load, with progress, and with the runner's verdicts applied. */
int regression_load_judged(const char *root, const struct judging_options *options,
			   struct regression *ret, struct error *err);
/* Whether it is a folder of records or a pack of one, and not a single record. */
bool path_is_regression(const char *path);

/* Adds the history that --db names. With NULL it is the default one, which is never an error. */
int triage_add_history_option(struct triage *triage, const char *db, struct error *err);
/* With the causes and letters that a plain `refail triage` shows. */
int triage_build_as_shown(const struct regression *regression, struct triage *ret,
			  struct error *err);
