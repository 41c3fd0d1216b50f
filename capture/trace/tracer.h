/* Tells the snapshot of every file that the run's processes name, before they get to it. */
#pragma once

#include "capture/keep/snapshot.h"
#include "capture/trace/listener.h"

/* Where seccomp is refused, the run goes on untraced: the record warns, and loses its `trace`. */
void tracer_add(struct watchers *watchers, struct listener *listener, struct record *record,
		struct snapshot *snapshot);
