/* What the runs of many nights say about one failure. docs/history.md states the rules. */
#pragma once

#include "base/strv.h"

#define NO_NIGHT SIZE_MAX

/* The runs of one date and commit. Nights are known by their place in a list, oldest first. */
struct night {
	char *date;   /* "2026-01-31" */
	char *commit; /* or NULL */
	int64_t started_ns;
};

struct nights {
	VEC_OF(struct night);
};

/* A run, of a test that has had the failure, which either had it or passed. */
struct observation {
	size_t night;
	int64_t test;
	const struct strv *labels;
	bool failed;
	int64_t command; /* a hash of its arguments */
	int64_t seed;	 /* a hash too; 0 if it has none */
	bool is_stable;	 /* its replays all failed alike */
};

struct observations {
	VEC_OF(struct observation);
};

enum trend_status {
	TREND_NEW,
	TREND_RETURNED,
	TREND_KNOWN,
	TREND_FIXED,
};

enum trend_pattern {
	PATTERN_REGRESSION,
	PATTERN_UNSTABLE,
	PATTERN_CONFIGURATION,
	PATTERN_FROM_START,	/* steady, and there since its tests were first added */
	PATTERN_ONE_OFF,	/* one run failed, and the next passed without a declared fix */
	PATTERN_SEED_DEPENDENT, /* some seeds fail, and those do so steadily */
};

struct night_tally {
	size_t failed;
	size_t passed;
};

struct trend {
	enum trend_status status;
	enum trend_pattern pattern;
	/* NAME=value. It needs one of the values of each name; all else counts only such runs. */
	struct strv only_with;
	struct night_tally *tallies; /* one for each night */
	struct night_tally total;    /* from its first night to its last */

	/* Nights, or NO_NIGHT. */
	size_t first_seen;
	size_t last_seen;
	size_t last_good; /* before it last began to fail; for an unstable one, well before */
	size_t first_bad;
	size_t passing_since; /* if it is fixed */
};

/*
 * The observations are in order of night, and at least one failed. `declared_fixes` counts the
 * times that someone said it was fixed: the flips that those explain are no sign of instability.
 */
struct trend trend_judge(const struct nights *nights, const struct observations *observations,
			 size_t declared_fixes);
void trend_release(struct trend *trend);

/* "new", "returned", "known", "fixed" */
const char *trend_status_name(enum trend_status status);
/* "regression", "unstable", "configuration", "from-start", "one-off", "seed-dependent" */
const char *trend_pattern_name(enum trend_pattern pattern);
