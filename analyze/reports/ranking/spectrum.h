/* How many of some runs executed each line, and how often. */
#pragma once

#include "analyze/reports/coverage/coverage.h"
#include "analyze/reports/ranking/formula.h"

/* Runs are counted apart for executing a line at least once, twice, 4 times, and so on to 128. */
#define SPECTRUM_LEVELS 8

struct spectrum {
	struct ids runs_by_line[SPECTRUM_LEVELS];
	size_t runs;
};

void spectrum_add(struct spectrum *spectrum, const struct coverage *coverage);
void spectrum_join(struct spectrum *spectrum, const struct spectrum *more);
void spectrum_release(struct spectrum *spectrum);

/* No run executed a line whose id is this or higher. */
size_t spectrum_line_count(const struct spectrum *spectrum);
size_t spectrum_runs_of(const struct spectrum *spectrum, uint32_t line);
/* The four counts, where a run has to execute the line at least 2^level times. */
struct counts spectrum_counts(const struct spectrum *failing, const struct spectrum *passing,
			      uint32_t line, unsigned level);
