/* From a finished replay to its verdict. docs/verdicts.md has the rules. */
#pragma once

#include "replay/core/replay.h"

/* The drift of a fault that was injected in the recorded run, and not in the replay. */
#define DRIFT_FAULT "fault"

/* Sets `class`, `verdict`, `reason` and `faithful` from the comparison and the drift. */
void verdict_decide(const struct loaded_record *loaded, struct replay *replay);
