/* The one sentence in which `explain` names the cause. */
#pragma once

#include "runner/explain/investigation.h"

/* One of the differences in the result of `why`, as the failing or the passing run has it. */
ALLOCATES char *cause_describe_state(const json_t *why, const json_t *cause, bool failing);
/* "it fails with CACHE_SLOTS=2"; NULL if no step found what decides the failure. */
char *cause_describe(const struct investigation *investigation);
