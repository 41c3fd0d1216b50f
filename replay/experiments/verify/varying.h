/* Learning which console lines vary between runs that have the same failure. */
#pragma once

#include "replay/trials/pool.h"

/*
 * Adds a pattern to the record's `noise` for each such line of these trials. No pattern matches
 * the failure's own words. Returns whether it added any.
 */
bool learn_varying_lines(struct loaded_record *loaded, const struct trial *trials, size_t count);
