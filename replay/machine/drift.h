/*
 * What the machine adds to the drift of a replay that did not reproduce. A fact that differs is a
 * suspect by itself. Here it becomes blocking if the run used it, or if the failure points at it.
 * Events that no comparison shows are added too: a kill, load, randomness and neighbours.
 */
#pragma once

#include "capture/record/drift.h"
#include "capture/record/record.h"

/* `drift` already has the differences between the two records' conditions. */
void machine_add_drift(const struct record *recorded, const struct record *replayed,
		       struct drift *drift);
