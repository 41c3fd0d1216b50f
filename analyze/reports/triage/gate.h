/* Which causes fail a CI job. docs/triage.md has the rules. */
#pragma once

#include "analyze/reports/triage/triage.h"

/* The history excuses all of its failures today. */
bool cause_is_quarantined(const struct cause *cause);
/* Whether it fails `triage --check-new`. */
bool cause_is_new(const struct triage *triage, const struct cause *cause);
