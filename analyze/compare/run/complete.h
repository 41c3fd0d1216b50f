/* The last step for a finding, once its frames are resolved. */
#pragma once

#include "analyze/compare/noise/noise.h"
#include "analyze/logs/finding/finding.h"

/* Applies the project's ignored frames, and fills in the place, title, signature and group. */
void finding_complete(struct finding *finding, const struct rules *rules,
		      const struct noise *noise);
