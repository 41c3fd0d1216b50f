/* What the results of `why` and `minimize` have in common. */
#pragma once

#include "replay/experiments/search/experiment.h"

/* "5 of 5", and how many failed in another way if any did. */
ALLOCATES char *tally_describe(const struct tally *tally);
/* {"replays", "reproduced", "passed", "different", "interval"} */
json_t *tally_to_json(const struct tally *tally);

/* The drift items that kept the record from reproducing, as in a replay's report. */
json_t *experiment_blocking_drift(const struct experiment *experiment);
/* The keys that both commands have. `verdict` is for a record that reproduced. */
json_t *experiment_to_json(const struct experiment *experiment, const char *verdict);

void view_experiment_failure(const struct experiment *experiment);
/* For a record that did not reproduce. */
void view_experiment_standing(const struct experiment *experiment);
void view_experiment_notes(const struct experiment *experiment);
