/*
 * What a run has open beyond its three streams: inherited descriptors, and a controlling terminal.
 * A record stores them as members. As leaves of its conditions too, they are compared and varied
 * as any condition is.
 */
#pragma once

#include "capture/record/record.h"

/* Sets CONDITIONS_OPEN from the members. */
void open_set_to_conditions(struct record *record);
/* The reverse, after the conditions were changed. A new descriptor can only be written to. */
void open_set_from_conditions(struct record *record);
