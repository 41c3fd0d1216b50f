/* The one function that runs a record again, with or without changes, and judges the result. */
#pragma once

#include "analyze/compare/run/compare.h"
#include "capture/record/drift.h"
#include "replay/core/changes.h"
#include "replay/core/loaded_record.h"

enum verdict {
	VERDICT_REPRODUCED,
	VERDICT_PASSED,
	VERDICT_DIFFERENT,
	VERDICT_INCONCLUSIVE,
};

enum interactive {
	INTERACTIVE_NONE,
	INTERACTIVE_SHELL,
	INTERACTIVE_DEBUGGER,
};

struct replay_request {
	const json_t *changes;
	const char *out; /* a new or empty folder, or an earlier replay, which is replaced */
	/* One trial among many: OUT gets no copy of the kept files, and no diff is made. */
	bool disposable;
	/* A miss is traced even if nothing known has changed: the run may read any file at all. */
	bool thorough;
	bool echo; /* pass the console through to stderr as it comes */
	/* Run this in place of the command, on the caller's terminal, and judge nothing. */
	enum interactive interactive;
};

struct replay {
	enum verdict verdict;
	char *reason;	   /* one sentence */
	bool faithful;	   /* no blocking drift; means nothing for a legacy record */
	bool in_namespace; /* it ran at the recorded path */
	bool is_unsettled; /* unkept files have changed, and only tracing would tell if that matters
			    */
	struct strv pinned_seeds; /* TOOL=value */
	struct strv notes;	  /* what else the user should know */
	struct drift drift;
	struct record record;
	struct analysis analysis;
	struct comparison comparison;
};

#define cleanup_replay cleanup(replay_release)

/* Leaves a record in OUT, with the report beside it. -EINTR if interrupt_pending ended it. */
int replay_run(const struct loaded_record *loaded, const struct replay_request *request,
	       struct replay *ret, struct error *err);
void replay_release(struct replay *replay);

/* The report: what `replay --json` prints and OUT/replay.json holds. */
json_t *replay_to_json(const struct loaded_record *loaded, const struct replay *replay);

const char *verdict_name(enum verdict verdict);
bool verdict_from_name(const char *name, enum verdict *ret);
