/* What only the test runner knows: which failures it expects, and what it takes for a skip. */
#pragma once

#include "analyze/reports/regression/regression.h"

/*
 * Applies the verdicts of a JUnit XML file, each to the latest run of that name, or those of
 * Meson's testlog.json, each to the run of that command, which gets the test's name too. A failure
 * that the runner could not see, such as a sanitizer's report with exit status 0, stays one.
 * Returns how many runs it knew.
 */
long runner_report_apply(const char *path, struct regression *regression, struct error *err);
