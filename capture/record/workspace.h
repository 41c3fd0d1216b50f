/* The checkout that a run's directory lies in. */
#pragma once

#include "capture/record/record.h"

/* Sets `workspace` and `commit`. It reads git's files itself, since starting git is too slow. */
void workspace_identify(struct record *record);
/* After a failure: sets `is_shallow`, and asks git for `uncommitted`. */
void workspace_note_changes(struct record *record);
