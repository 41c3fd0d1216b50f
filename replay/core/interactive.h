/* A shell or a debugger in place of the test, on the caller's terminal. */
#pragma once

#include "capture/session/session.h"
#include "replay/core/replay.h"

/* For the supervisor, inside the sandbox. Returns once the user has left. */
int interactive_run(enum interactive kind, const struct session *session, struct error *err);
/* The same for any program. It then ends every descendant. `conditions` may be NULL. */
int interactive_run_program(const struct strv *argv, const struct strv *env,
			    const json_t *conditions, struct error *err);
