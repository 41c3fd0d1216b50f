/* A finished localization, for programs and for browsers. */
#pragma once

#include "analyze/reports/ranking/localization.h"

/* What `localize --json` prints; docs/localize.md lists the keys. */
json_t *localization_to_json(const struct localization *localization);
/* One page that loads nothing, with the source shaded by suspicion. */
void localization_to_html(const struct localization *localization, struct buf *out);
