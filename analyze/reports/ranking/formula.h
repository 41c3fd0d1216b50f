/* How suspicious a line is, from the runs that did and did not execute it. */
#pragma once

#include "base/macros.h"

/* The literature's ef, nf, ep and np. */
struct counts {
	size_t failed_executed;
	size_t failed_missed;
	size_t passed_executed;
	size_t passed_missed;
};

struct formula {
	const char *name;  /* as on the command line */
	const char *title; /* as in print */
	/* Always finite. At least one failing run must have executed the line. */
	double (*score)(const struct counts *counts);
	bool unbounded; /* scores may exceed 1 */
};

#define FORMULA_NAMES "ochiai|tarantula|dstar"

/* NULL for a name that is not one of FORMULA_NAMES. */
const struct formula *formula_find(const char *name);

/*
 * The logarithm of how much likelier the counts are if failing runs execute the line more often
 * than passing ones than if both do alike. 0 if they do not.
 */
double counts_log_ratio(const struct counts *counts);
