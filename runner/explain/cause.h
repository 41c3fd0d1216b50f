/* The one sentence in which `explain` names the cause. */
#pragma once

#include "runner/explain/investigation.h"

/* "it needs CACHE_SLOTS=2"; NULL if no step found what decides the failure. */
char *cause_describe(const struct investigation *investigation);
