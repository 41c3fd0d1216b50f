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

/* What a replay says about the recorded failure. Every command and experiment goes by this. */
enum trial_class {
	TRIAL_UNFAITHFUL, /* nothing: it was not the night's run */
	TRIAL_SAME,	  /* the same outcome */
	TRIAL_PASS,	  /* the test ran, and the failure has gone */
	TRIAL_SKIP,	  /* the test did not run */
	TRIAL_OTHER,	  /* another outcome */
};

enum interactive {
	INTERACTIVE_NONE,
	INTERACTIVE_SHELL,
	INTERACTIVE_DEBUGGER,
};

struct replay_request {
	const struct changes *changes; /* may be NULL */
	const char *out; /* a new or empty folder, or an earlier replay, which is replaced */
	/* One trial among many: OUT gets no copy of the kept files, and no diff is made. */
	bool disposable;

	bool echo; /* pass the console through to stderr as it comes */
	/* Run this in place of the command, on the caller's terminal, and judge nothing. */
	enum interactive interactive;
};

struct replay {
	enum trial_class class;
	enum verdict verdict; /* the class, in the words of the report */
	char *reason;	      /* one sentence */
	bool faithful;	      /* no blocking drift; means nothing for a legacy record */
	bool in_namespace;    /* it ran at the recorded path */
	bool was_watched;     /* `used` is what it was seen to use, and not what it may have used */
	struct strv pinned_seeds;  /* TOOL=value */
	struct strv notes;	   /* what else the user should know */
	struct seed_search search; /* for the failure of a pinned record, after changes */
	struct drift drift;
	struct manifest used; /* see used.h */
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
/* TRIAL_UNFAITHFUL for a name that is none. */
enum trial_class trial_class_from_name(const char *name);
