/*
 * A private checkout in which commits are built. It borrows the objects of the user's repository
 * and writes nothing there: `git worktree` would, and would leave its entry behind after a kill.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct checkout {
	const char *repository;
	const char *dir;
	const char *build; /* a shell command, or NULL to build nothing */
	double timeout;	   /* of one build, in seconds; 0 for none */
	bool incremental;  /* keep the last build's products */
};

/* Makes the folder if it is not there yet. */
int checkout_switch(const struct checkout *checkout, const char *commit, struct error *err);

/*
 * Runs the build. `ret_failure` receives one line on why it failed, or stays NULL, and `output`
 * what it printed. An error means that it could not be tried, or was interrupted.
 */
int checkout_build(const struct checkout *checkout, char **ret_failure, struct buf *output,
		   struct error *err);
