/* The state of a running session. Private to session.c, which sets it up, and supervise.c. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "capture/console/input.h"
#include "capture/console/keyboard.h"
#include "capture/console/logs.h"
#include "capture/console/output.h"
#include "capture/process/launch.h"
#include "capture/session/session.h"

struct run {
	struct session *session;
	struct child child;
	struct watchers watchers;
	struct input input;
	struct keyboard keyboard;
	struct output output;
	struct sink log;
	struct log_files log_files;
	int signal_fd;

	double started;
	bool has_ended; /* the test's own process has */
	int wait_status;
	struct rusage usage;
	enum ending imposed; /* why we are ending it, or ENDING_UNKNOWN */
	int interrupted_by;
	bool was_terminated;
	double cpu_for_log; /* the CPU seconds after which run.log is given up, or 0 */

	/* Times on clock_seconds; 0 is never. */
	double next_heartbeat;
	double next_sample;
	double timeout_at;
	double kill_at;
	double close_at; /* the test has closed a stream, and we will if it still runs by then */
	double stop_by;	 /* a stop pattern was seen: end it once it is quiet, or else by then */
	double last_output;
	struct buf console_line; /* the unfinished last lines, for stop patterns */
	struct buf file_line;
};

/* For output.heard, with the run as its context. */
void supervise_hear(void *context, const char *bytes, size_t length);
/* Serves the test until it has ended and its output is drained. */
void supervise(struct run *run);
