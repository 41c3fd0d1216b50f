/* The result of `why`. */
#pragma once

#include "replay/experiments/why/why.h"

/* `passing` is the record that it was compared with, or NULL for the caller's shell. */
void view_diagnosis(const struct experiment *experiment, const struct diagnosis *diagnosis,
		    const char *passing);
json_t *diagnosis_to_json(const struct experiment *experiment, const struct diagnosis *diagnosis,
			  const char *passing);
