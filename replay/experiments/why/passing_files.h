/* The files of the passing side, at the paths where the failing run would see them. */
#pragma once

#include "replay/experiments/search/experiment.h"
#include "replay/experiments/why/counterpart.h"

/*
 * Fills in an entry for each file that the failing run kept, and for each that it is known to have
 * lacked. Where a passing record is silent about a file, today's stands in.
 */
void passing_files_describe(struct experiment *experiment, const struct counterpart *counterpart,
			    struct manifest *out);
