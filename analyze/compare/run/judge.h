/* From a run's findings and its ending to whether, and how, it failed. */
#pragma once

#include "analyze/compare/noise/noise.h"
#include "analyze/compare/run/analysis.h"

/* Fills in all that follows from `findings`, `outcome` and `tail`, the end of the console. */
void analysis_judge(struct analysis *analysis, const struct rules *rules, const struct noise *noise,
		    const char *tail);

/* Whether the finding fails the run and is the run's own report, not a stack that refail took. */
bool finding_is_reported_failure(const struct finding *finding);
/* A bare "TEST FAILED": it says that the run failed, but nothing of how. */
bool finding_is_bare_verdict(const struct finding *finding);
/* A crash whose stack refail took. Where a hang was caught is chance, and identifies nothing. */
bool finding_is_taken_crash(const struct finding *finding);
