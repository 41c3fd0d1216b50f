/* CTest's PASS_REGULAR_EXPRESSION and FAIL_REGULAR_EXPRESSION, for a record that has them. */
#pragma once

#include "analyze/compare/run/analysis.h"

/* Sets `broken_rule`, or excuses the failure that the output was to tell of. */
void ctest_rules_apply(const struct record *record, struct analysis *analysis);
