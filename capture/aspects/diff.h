/*
 * How two runs were set up differently. This one comparison gives a replay's drift, the conditions
 * that `diff` lists, and the factors that `why` varies.
 */
#pragma once

#include "capture/conditions/difference.h"
#include "capture/record/record.h"

/*
 * Appends the differences, aspect by aspect. What only one of the records knows is no difference.
 * A file is blocking if either run certainly used it, and otherwise suspect.
 */
void record_diff(const struct record *a, const struct record *b, struct differences *out);
/* The same, without the files that neither run is known to have used. */
void record_diff_of_needs(const struct record *a, const struct record *b, struct differences *out);
