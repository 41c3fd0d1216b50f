/* How a run ended. */
#pragma once

#include "base/fields.h"
#include "base/signal_name.h"

#define STATUS_SKIPPED 77
#define STATUS_TIMEOUT 124

enum ending {
	ENDING_UNKNOWN, /* still running, or a legacy record without tool.rc */
	ENDING_EXIT,
	ENDING_SIGNAL,
	ENDING_TIMEOUT,	    /* refail ended it when its time was up */
	ENDING_STOPPED,	    /* refail ended it at a --stop-pattern */
	ENDING_KILLED,	    /* the recorder was killed, so the status is lost */
	ENDING_NOT_STARTED, /* the program could not be executed: status 126 or 127 */
};

struct outcome {
	enum ending ending;
	int status; /* as a shell gives it */
	int signal; /* for ENDING_SIGNAL */
	/* A signal that came from outside, such as a harness's timeout, and was passed on; or 0. */
	int interrupted_by;
	bool was_terminated; /* it got a SIGTERM that none of its own processes had sent */
	bool core_dumped;
};

struct outcome outcome_from_wait_status(int wait_status);
/* A legacy tool.rc cannot tell a signal from an exit code above 128; it is taken as the signal. */
struct outcome outcome_from_shell_status(int status);

/* It did not end by itself: a timeout, a killed recorder, or a signal from outside. */
bool outcome_was_cut_short(const struct outcome *outcome);
/* Whether the ending alone makes it a failure. A console can still fail a run that exits 0. */
bool outcome_is_failure(const struct outcome *outcome);
/*
 * Whether two runs ended in the same way. All ways of being cut short are one way, exit 128+n is
 * signal n, and an unknown ending agrees with any.
 */
bool outcome_same(const struct outcome *a, const struct outcome *b);

/* "exit 1", "killed by SIGSEGV", "timed out" */
ALLOCATES char *outcome_describe(const struct outcome *outcome);
json_t *outcome_to_json(const struct outcome *outcome);
struct outcome outcome_from_json(const json_t *json);
extern const struct field_type outcome_type;
