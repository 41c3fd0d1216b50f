/* A triage on the terminal. */
#pragma once

#include "analyze/reports/triage/triage.h"

/* Unless `all` is set, only the largest causes are shown in full. */
void view_triage(const struct triage *triage, bool all);
/* The line that says why --check-new fails or does not. */
void view_new_causes(const struct triage *triage);
