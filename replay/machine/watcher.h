/*
 * The machine's part in a replayed run. It starts the test with its process id and any forced
 * clock, and notes in record->machine_use what the run asks of the machine. At the end it captures
 * the facts that the run really had.
 */
#pragma once

#include "capture/trace/listener.h"

/*
 * Add it after every watcher that forks while it prepares, or that may answer getrandom. Without a
 * listener it notes no use.
 */
void machine_watcher_add(struct watchers *watchers, struct listener *listener,
			 struct record *record);
