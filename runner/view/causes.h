#pragma once

#include "replay/experiments/causes/causes.h"

/* `is_todays` words each verdict as an answer to "is it fixed?". */
void view_cause_replays(const struct triage *triage, const struct cause_replays *results,
			bool is_todays);
