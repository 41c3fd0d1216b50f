/*
 * gdb on a pinned record. The test runs as in any replay, and its tracer serves gdb's remote
 * protocol through a pseudo-terminal, which every version of gdb can connect to:
 *
 *	supervisor ─┬─ gdb
 *	            └─ the session's holder ── tracer ── test
 */
#pragma once

#include "capture/record/record.h"

/*
 * For the supervisor, inside the sandbox. It returns twice. In a child, `*ret_fd` is the tracer's
 * end of the connection. In the caller it is -1, and by then the user has left gdb.
 */
int remote_gdb_fork(const struct record *record, int *ret_fd, struct error *err);
