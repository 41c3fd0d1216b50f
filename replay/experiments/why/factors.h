/* The differences between a failing run and a passing one that `why` varies. */
#pragma once

#include "capture/conditions/difference.h"
#include "replay/experiments/search/experiment.h"
#include "replay/experiments/why/counterpart.h"

/* In each, `a` is the failing run's state. They are restorable here, and --hold covers none. */
void factors_collect(struct experiment *experiment, const struct counterpart *counterpart,
		     struct differences *out);
