/* From a run's findings and its ending to whether, and how, it failed. */
#pragma once

#include "analyze/compare/noise/noise.h"
#include "analyze/compare/run/analysis.h"

/* Fills in all that follows from `findings`, `outcome` and `tail`, the end of the console. */
void analysis_judge(struct analysis *analysis, const struct rules *rules, const struct noise *noise,
		    const char *tail);
