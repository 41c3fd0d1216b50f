/* The processes below this one. As a subreaper it also has those that left their parents. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

struct pids {
	VEC_OF(pid_t);
};

/* The living descendants of a process, parents first. */
void tree_list_descendants(pid_t parent, struct pids *pids);
/* Whether a process, which may have ended and not been reaped, descends from this one. */
bool tree_contains(pid_t pid);
/* Signals those of this process, and returns how many there were. */
size_t tree_signal(int signal_number);
