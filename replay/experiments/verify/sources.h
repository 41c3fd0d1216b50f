/* The kept files that a run never reads, but that a debugger, a brief or `localize` does. */
#pragma once

#include "replay/core/loaded_record.h"

/* Adds the paths of the sources, debug files and coverage notes of the programs in `used`. */
void find_debugging_files(const struct loaded_record *loaded, const struct manifest *used,
			  struct map *paths);
