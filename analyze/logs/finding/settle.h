/* The last step for a finding, once its frames are resolved. */
#pragma once

#include "analyze/logs/finding/finding.h"
#include "analyze/logs/rules/rules.h"

/* Applies the project's ignored frames, and fills in the place, title, signature and group. */
void finding_settle(struct finding *finding, const struct rules *rules);
