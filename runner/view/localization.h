/* What `localize` prints. */
#pragma once

#include "analyze/reports/ranking/localization.h"

/* Lists at most `top` lines for each cause, and half as many functions. */
void view_localization(const struct localization *localization, size_t top);
