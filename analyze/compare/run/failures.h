/*
 * A run holds several failures: one for each test case that failed, and one for each report that
 * the program survived. This sorts a run's findings into them.
 */
#pragma once

#include "analyze/compare/run/analysis.h"

/* Gives a harness's verdict the reports that explain it, by setting their `test`. */
void failures_attach_reports(struct findings *findings);
/* Takes back the failures of all test cases but one. */
void failures_narrow(struct analysis *analysis, const char *test);
/* A verdict on the case that a crash or a timeout ended, if there is one. */
bool failure_of_unfinished_case(const struct analysis *analysis, struct finding *ret);
/* Adds that verdict where the failures of other cases would hide it. */
void failures_add_unfinished(struct analysis *analysis);
/* Sets `required` in the findings, and fills in `failures` and `primary`. */
void failures_collect(struct analysis *analysis);

/* Whether it kept later test cases from running. A harness may outlive a fatal report. */
bool failure_ends_run(const struct analysis *analysis, const struct finding *finding);

/* Whether the finding fails the run and is the run's own report, not a stack that refail took. */
bool finding_is_reported_failure(const struct finding *finding);
/* A closing count, or a bare "TEST FAILED": it says that the run failed, but nothing of how. */
bool finding_is_bare_verdict(const struct finding *finding);
/* A crash whose stack refail took. Where a hang was caught is chance, and identifies nothing. */
bool finding_is_taken_crash(const struct finding *finding);
/* Whether the program goes on after such a report, with its exit status unchanged. */
bool finding_is_survived(const struct finding *finding);
/* Whether only a fault in the code under test can cause it, and not a broken machine. */
bool finding_blames_code(const struct finding *finding);
