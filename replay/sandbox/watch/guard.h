/* The sandbox's part in a running replay: it looks at system calls before the kernel does. */
#pragma once

#include "capture/trace/listener.h"
#include "replay/sandbox/sandbox.h"

/* For the supervisor, after sandbox_enter. `record` is the replay's. */
void guard_add(struct watchers *watchers, struct listener *listener, const struct sandbox *sandbox,
	       const struct record *record);
