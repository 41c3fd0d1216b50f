/*
 * File locks that a replay shares with other jobs. The run locks a private copy of the host's file,
 * which would keep nobody out and let it pass everybody. So the supervisor mirrors the lock:
 *
 * - While another process holds the host's file, the supervisor holds the copy. The kernel then
 *   turns the run away or makes it wait, as it would have.
 * - While the run holds the copy, the supervisor holds the host's file. That is left out in the
 *   workspace, where each of several replays has files of its own to guard.
 *
 * A lock further inside a file that has contents, such as SQLite's, is left alone. It guards the
 * file's own data, which is private.
 */
#pragma once

#include "capture/trace/listener.h"
#include "replay/sandbox/sandbox.h"

void locks_add(struct watchers *watchers, struct listener *listener, const struct sandbox *sandbox);
