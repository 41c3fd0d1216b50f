/* Seeds that a run chose itself: unless they are pinned, the same argv runs another test. */
#pragma once

#include "replay/core/plan.h"

/* Makes argv and the environment ask for the night's seeds, and lists each TOOL=value pinned. */
void seeds_pin(const struct loaded_record *loaded, struct record *record, struct strv *pinned);
/* Adds drift for each seed that the replay did not repeat. */
void seeds_check(const struct loaded_record *loaded, const struct changes *changes,
		 const struct plan *plan, struct replay *replay);

/* Whether the run is given a seed or prints one, so that another seed makes another run. */
bool seeds_can_vary(const struct loaded_record *loaded);
/* Puts `seed` in the place of each that the arguments, the environment or a label give. */
void seeds_replace(struct record *record, const char *seed);
