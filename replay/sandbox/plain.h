/* A sandbox without a namespace: the staging tree is all that the run gets. */
#pragma once

#include "replay/sandbox/sandbox.h"

/* Sets `aliases`, once the areas are chosen. */
void plain_find_aliases(struct sandbox *sandbox);
/* Adds the unkept files: copies within a budget, and links to the originals past it. */
void plain_fill(const struct sandbox *sandbox);
/* Makes the paths of --allow-write lead to the host's files. Nothing may be staged after it. */
void plain_link_allowed(const struct sandbox *sandbox);
/* Keeps a coverage build from writing its counters over the recorded ones. */
void plain_redirect_counters(const struct sandbox *sandbox, struct strv *env);
