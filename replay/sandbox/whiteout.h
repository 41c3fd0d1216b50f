/* Hiding the host's files that the recorded run did not see, by an overlay's own markers. */
#pragma once

#include "replay/sandbox/sandbox.h"

/* Adds the markers to the staging tree. It fails where an ordinary user may not make them. */
int whiteouts_add(const struct sandbox *sandbox, struct error *err);
/* Removes them from a part of the tree that is shown without an overlay. */
void whiteouts_remove(const char *staged);
bool whiteout_is_marker(const struct stat *status);
/* Whether one of our folders is marked to show nothing of the host's. */
bool whiteout_is_opaque(const char *folder);
