/* A label as a dimension of a regression, and how one cause's failures lie along it. */
#pragma once

#include "analyze/reports/regression/regression.h"

/* The value of a run that lacks the label. */
#define AXIS_NO_VALUE "(none)"

struct indexes {
	VEC_OF(size_t);
};

struct axis {
	char *label;
	struct strv values;   /* in natural order */
	size_t *value_of_run; /* parallel to the regression's runs */
	struct indexes *runs; /* parallel to `values` */
};

void axis_build(struct axis *axis, const struct regression *regression, const char *label);
void axis_release(struct axis *axis);

struct share {
	size_t value;
	size_t failed; /* by this cause */
	size_t runs;
};

struct shares {
	VEC_OF(struct share);
};

/* For each test, how many of its runs that have a result fall on each value of another axis. */
struct crossing {
	const struct axis *tests;
	const struct axis *axis;
	struct shares *of_test;
	struct shares of_all;
};

void crossing_build(struct crossing *crossing, const struct regression *regression,
		    const struct axis *tests, const struct axis *axis);
void crossing_release(struct crossing *crossing);

struct spread {
	const struct axis *axis;
	struct shares shares; /* the values with a failure first, and the most failures first */
	size_t values_hit;
	size_t runs_inside; /* with one of those values */
	size_t runs_outside;
	/* The cause's own tests ran with one value alone, so every run of the regression counts. */
	bool among_all;
	/* It keeps to a few values, though there were runs with others. */
	bool specific;
	/* Chance alone would make it look so specific less than one time in twenty. */
	bool significant;
};

/* `failed` holds runs, and `tests` the values of those runs on the axis of tests. */
void spread_measure(struct spread *spread, const struct crossing *crossing,
		    const struct indexes *failed, const struct indexes *tests);
void spread_release(struct spread *spread);

/* "only with config=asan". For a spread that is specific. */
ALLOCATES char *spread_name(const struct spread *spread);
/* The same where there is no room for the evidence: with a "?" unless it is significant. */
ALLOCATES char *spread_note(const struct spread *spread);
/* "12 of 12 runs, and 0 of 24 elsewhere" */
ALLOCATES char *spread_evidence(const struct spread *spread);
