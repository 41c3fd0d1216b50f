/* The runs that `localize` was pointed at. */
#pragma once

#include "analyze/reports/ranking/localization.h"
#include "replay/cases/selector.h"

struct input_run {
	char *path;
	bool failed;
	/* Open only while it is needed, as thousands of manifests would fill the memory. */
	struct loaded_record *loaded;

	/* A record that is split into its test cases has a selector, and each case is a run too. */
	struct case_selector *selector;
	char *test;	 /* of such a case */
	char *name;	 /* "PATH: TEST" */
	size_t whole;	 /* the index of its record */
	bool may_pass;	 /* the log does not tell which case failed */
	size_t failures; /* of a record: how many of its cases have failed by themselves */
};

struct inputs {
	VEC_OF(struct input_run);
	size_t failed_count;
	struct strv failing_tracefiles;
	struct strv passing_tracefiles;
	struct strv unreadable; /* path and reason in turn, of records that a root holds */
};

#define cleanup_inputs cleanup(inputs_release)

/* A path is a record, a pack or a folder of records. Skipped runs and repeats are passed over. */
int inputs_add_records(struct inputs *inputs, const struct strv *paths, struct error *err);
/* Each path is a tracefile, or a folder whose *.info and *.lcov files are one run each. */
int inputs_add_tracefiles(struct inputs *inputs, const struct strv *paths, bool failed,
			  struct error *err);
void inputs_release(struct inputs *inputs);

static inline const char *input_run_name(const struct input_run *run)
{
	return run->name ?: run->path;
}

int input_run_open(struct input_run *run, struct error *err);
/* A pack stays open, since its files vanish with it. */
void input_run_close(struct input_run *run);

/* Adds the failing or the passing tracefiles to the localization. */
int inputs_read_tracefiles(const struct inputs *inputs, bool failed,
			   struct localization *localization, struct error *err);
