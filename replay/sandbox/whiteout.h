/* Hiding the host's files that the recorded run did not see, in the way that overlays understand.
 */
#pragma once

#include "replay/sandbox/sandbox.h"

/* For everything below the recorded folder `under`. */
int whiteouts_add(const struct sandbox *sandbox, const char *under, struct error *err);
/* Removes the markers from a staged tree, ours and the overlay's: they are device nodes. */
void whiteouts_remove(const char *staged);
