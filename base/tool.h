/* Runs a helper program, such as git or the dynamic loader, to its end. Tests never run this way.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct tool {
	const char *const *argv; /* argv[0] is looked up in this process's PATH */
	char *const *env;	 /* NULL: this process's */
	const char *cwd;	 /* NULL: this process's */
	struct buf *output;	 /* receives stdout; NULL discards it */
	struct buf *errors;	 /* receives stderr, and may be `output`; NULL discards it */
	double timeout;		 /* seconds; 0 for none */
	bool ends_with_us; /* its processes end even if this one is killed; for a long build */
};

#define TOOL_ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * Returns the exit status as a shell gives it, or a negative error if the program could not start.
 * It runs in its own process group, which is killed on a timeout (-ETIMEDOUT) or an interrupt
 * (-EINTR). Its stdin is /dev/null.
 */
int tool_run(const struct tool *tool, struct error *err);
