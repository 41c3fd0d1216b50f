/*
 * A neighbour is another run that may have disturbed the recorded one. Its record lies in the same
 * folder, it ran on the same host at the same time, and the two shared a folder, a file or a port.
 */
#pragma once

#include "capture/record/drift.h"
#include "capture/record/record.h"

/* Adds them as suspects. It looks at every record in the folder, so a recorder never calls it. */
void neighbours_add_drift(const struct record *recorded, const struct record *replayed,
			  struct drift *drift);
