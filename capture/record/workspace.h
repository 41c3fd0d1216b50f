/* The checkout that a run's directory lies in. */
#pragma once

#include "capture/record/record.h"

/* Sets `workspace` and `commit` from `cwd`. It reads git's files itself: starting git is too slow.
 */
void workspace_identify(struct record *record);
