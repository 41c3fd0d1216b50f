/* An investigation in words: what the terminal, the brief and the page all show. */
#pragma once

#include "runner/explain/investigation.h"

enum conclusion {
	CONCLUSION_EXPLAINED,
	CONCLUSION_REPRODUCED, /* it came back, but no step found what decides it */
	CONCLUSION_NOT_REPRODUCED,
	CONCLUSION_INCONCLUSIVE,
};

struct summary_row {
	const char *label;
	struct strv lines; /* at least one */
	bool is_skipped;
	const char *command; /* that tells more, or NULL */
};

/* A line that the failure's report points to. */
struct place_of_failure {
	char *text;	    /* "freed in evict (cache.c:23)" */
	struct frame frame; /* borrowed from the finding */
};

struct places {
	VEC_OF(struct place_of_failure);
};

struct summary {
	enum conclusion conclusion;
	char *headline; /* the cause, if it is explained */
	struct places places;
	struct summary_row rows[STEP_COUNT];
	char *debug_command;
};

#define cleanup_summary cleanup(summary_release)

/* The summary refers to the investigation, which must outlive it. */
void summary_make(const struct investigation *investigation, struct summary *out);
void summary_release(struct summary *summary);

const char *conclusion_name(enum conclusion conclusion);
