/* Tells a signal that is about to kill a traced process from any other, and takes its stacks. */
#pragma once

#include "capture/record/record.h"

/* Set `record` and `root`, and leave the rest zero. */
struct deaths {
	struct record *record;
	pid_t root;
	pid_t in_handler; /* the last thread that caught a fault of its own */
	pid_t last_dead;
	unsigned count;
};

/* Call while the thread is stopped for the signal's delivery. */
void deaths_see_signal(struct deaths *deaths, pid_t tid, int number);
/* Warns if some have no stacks. */
void deaths_finish(const struct deaths *deaths);

bool signal_stops_process(int number);
