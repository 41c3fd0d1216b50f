/* The sources of chance that a replay can control. */
#pragma once

#include "replay/experiments/search/experiment.h"

struct flake_source {
	const char *factor;
	const char *name;
	/* Why it cannot be varied for this record on this machine, or NULL. May itself be NULL. */
	const char *(*obstacle)(const struct experiment *experiment);
	/* Adds the changes, and says what they are. */
	char *(*vary)(const struct record *record, unsigned value, struct changes *changes);
	/* It is held at one of many values, and another `value` gives another run. */
	bool has_values;
	/* Its first value is the one that the recorded run had, which a replay does not restore. */
	bool is_recorded;
	/* It is not a change to the run but to the machine, so no record can hold it. */
	bool is_load;
};

extern const struct flake_source flake_sources[];
extern const size_t flake_source_count;
