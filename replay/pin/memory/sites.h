/*
 * Sites: the instructions at which threads may be switched between system calls. They are the
 * entries of lock functions, and a seeded sample of the accesses to memory that may be shared.
 */
#pragma once

#include "capture/record/schedule.h"
#include "replay/pin/memory/space.h"

/* Traps the random instructions and the known spins in the code that `tid` has newly mapped. */
void sites_note_code(struct space *space, pid_t tid, struct modules *modules,
		     const struct schedule *schedule);
/* Places the sites of all code that has none yet. */
void sites_place(struct space *space, const struct schedule *schedule);
/* Counts a hit, and disarms a site that has had its share. */
void sites_count_hit(struct space *space, struct breakpoint *site);
/* Gives every site its share of hits again, and `extra` more. */
void sites_rearm(struct space *space, unsigned extra);
