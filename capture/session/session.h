/*
 * One run of a test, written down as a record. Recordings and replays both go through here.
 *
 *	caller ── stdin, signals ──▶ session ──▶ test
 *	caller ◀── stdout, stderr ── session ◀── test
 *	                               └─▶ run.log, stdin, logs/
 *
 * The test runs in this process's directory and process group. Nearly every signal stays blocked
 * from session_run on, also after it returns, so that the record is always finished.
 */
#pragma once

#include "capture/keep/snapshot.h"
#include "capture/trace/listener.h"

struct session {
	/* Its folder exists and is empty. The session sets its times, outcome and state. */
	struct record *record;

	/* What exec gets. Unlike the record's, these hold the secrets. */
	const char *program;
	const struct strv *argv;
	const struct strv *env;
	const json_t *conditions;
	const struct secrets *secrets;
	const struct strv *logs; /* the --log files, where the test will write them */

	/* Taken and saved just before the test starts, and fed by tracing. NULL for neither. */
	struct snapshot *snapshot;
	double cpu_limit; /* the seconds of CPU time at which this process is killed, or 0 */
	double timeout;
	int timeout_signal; /* 0 for SIGTERM; SIGKILL follows in any case */
	/* Asked about each line of output, and each unfinished one. NULL never stops. */
	bool (*is_stop_line)(void *context, const char *line, size_t length);
	void *stop_context;
	/* Told once, when run.log has grown so long that reading it takes time. May be NULL. */
	void (*on_long_console)(void *context);
	void *long_console_context;
	/* Adds the caller's own watcher, after the tracer and the injector. May be NULL. */
	void (*add_watcher)(const void *context, struct watchers *watchers,
			    struct listener *listener);
	const void *watcher_context;

	/*
	 * A replay reads the record's stdin rather than ours, leaves no process behind, and takes
	 * a signal as the request to end it all.
	 */
	bool is_replay;
	bool echo; /* a replay's console goes to stderr too */
	bool want_stacks;

	/* Set by session_run. */
	pid_t pid;	      /* the test's; 0 if it was never started */
	bool was_called_off;  /* a signal from outside ended the replay */
	struct run *run;      /* while it lasts */
	int lock_fd;	      /* while this is open, record_is_live says that a recording is */
	struct error failure; /* for ENDING_NOT_STARTED */
};

/*
 * Publishes the record as running, runs the test, and leaves the record ended but unpublished.
 * It fails only if the test was never started. Later trouble becomes the record's warnings.
 */
int session_run(struct session *session, struct error *err);
/* For when memory has run out: serves a started test to its end without allocating. */
struct outcome session_salvage(const struct session *session);
