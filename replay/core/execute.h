/*
 * Runs a changed record inside its sandbox. A child process, the supervisor, enters the sandbox and
 * holds the session there, so that it sees the files as the test does and can end all that the test
 * started. It reaches OUT through a descriptor, since the view may hide that folder.
 */
#pragma once

#include "capture/secret/secrets.h"
#include "replay/core/replay.h"
#include "replay/sandbox/sandbox.h"

struct execution {
	const struct sandbox *sandbox;
	const struct record *record; /* with its conditions fitted; it is written to OUT */
	const struct secrets *secrets;
	const struct replay_request *request;
	double timeout;
	int timeout_signal;
	bool want_stacks;

	bool was_refused; /* set on failure: it was the namespace that failed, and no test ran */
};

int execution_run(struct execution *execution, struct error *err);
