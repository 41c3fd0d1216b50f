/* A shell or a debugger in place of the test, on the caller's terminal. */
#pragma once

#include "capture/session/session.h"
#include "replay/core/replay.h"

/* For the supervisor, inside the sandbox. Returns once the user has left. */
int interactive_run(enum interactive kind, const struct session *session, struct error *err);
