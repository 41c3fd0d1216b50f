/* Seeds that a run chose itself: unless they are pinned, the same argv runs another test. */
#pragma once

#include "capture/record/drift.h"
#include "capture/record/record.h"

/* Changes argv and the environment to ask for each TOOL=value, and appends those it could pin. */
void seeds_pin(const struct strv *seeds, struct record *record, struct strv *pinned);
/* A seed that the replay chose anew is blocking drift. */
void seeds_check(const struct strv *recorded, const struct strv *replayed, struct drift *drift);
