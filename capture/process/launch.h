/* The one way in which a test is started, for a recording and for a replay. */
#pragma once

#include "base/json.h"
#include "capture/process/watcher.h"

#define STATUS_NOT_SET_UP 125
#define STATUS_CANNOT_EXECUTE 126
#define STATUS_NOT_FOUND 127

struct launch {
	const char *program; /* the path for exec; NULL if PATH has no such command */
	const struct strv *argv;
	const struct strv *env;
	const json_t *conditions; /* applied in the child; it inherits any that are left out */
	int fds[3];		  /* become descriptors 0 to 2; -1 is closed */
	const struct watchers *watchers;
};

struct child {
	pid_t pid;
	struct error *failure; /* shared with it: why it never became the test, if `code` is set */
	struct error own_failure; /* what `failure` points to after a vfork */
};

/* A child that cannot exec exits 126 or 127, as under a shell; one that cannot be set up, 125. */
int launch_start(const struct launch *launch, struct child *ret, struct error *err);
void child_release(struct child *child);

/* Becomes the test. Returns only on failure, with the status to exit with. */
int launch_in_place(const struct launch *launch, struct error *err);
