/*
 * Takes stacks when a run's time is up and, if asked, when one of its processes dies of a signal.
 *
 * To see a death, every thread is followed with ptrace. A thread can have only one tracer, and
 * LeakSanitizer attaches to its own process: so ptrace calls are trapped, and whatever the test is
 * about to attach to is let go first.
 */
#pragma once

#include "capture/trace/listener.h"

/* Also lets go of a thread that stops after its hold was given up, so add it wherever holds are. */
void stacks_add(struct watchers *watchers, struct listener *listener, struct record *record,
		bool at_death);
