/* From the differences between two runs to the changes that make one more like the other. */
#pragma once

#include "capture/conditions/difference.h"
#include "replay/core/changes.h"

/*
 * Adds the changes that give `a` the other run's state of each difference, except where `stays` is
 * set. The differences are restorable ones from record_diff(a, b).
 */
void changes_vary(struct changes *changes, const struct record *a,
		  const struct differences *differences, const bool *stays);
