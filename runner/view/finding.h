/* Findings on the terminal. */
#pragma once

#include "analyze/compare/run/analysis.h"

/* The first few findings with the top of their stacks, and a line for each of some more. */
void view_findings(const struct analysis *analysis);
/* Every finding, with every frame. */
void view_findings_in_full(const struct analysis *analysis);
