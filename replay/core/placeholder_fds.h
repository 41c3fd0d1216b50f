/*
 * The descriptors above 2 of a replayed test, set up in the process that will start it. A file that
 * the recorded run read is opened again. Any other gets an empty placeholder, which shows
 * afterwards whether the test wanted input from it.
 */
#pragma once

#include "replay/sandbox/sandbox.h"

/* Leaves them as all that a child inherits. Call it first: it closes whatever had their numbers. */
void placeholder_fds_place(const struct record *record);
/* Inside the sandbox, puts the recorded files in place of theirs. The record loses any
 * descriptor that could not be opened. */
void placeholder_fds_restore_files(struct record *record, const struct sandbox *sandbox);
/* After the run. */
void placeholder_fds_note_use(struct record *record);
