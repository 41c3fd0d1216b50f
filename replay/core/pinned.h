/* What is different about the replay of a pinned record, or of one that is given a schedule. */
#pragma once

#include "replay/core/plan.h"

/* Call last of all that makes the plan. */
void pinned_adjust_plan(const struct record *original, const struct replay_request *request,
			struct plan *plan);
/* Says where the replay did not follow the record's schedule. */
void pinned_add_drift(const struct record *original, const struct changes *changes,
		      struct replay *replay);

/* "failed for 31 of 200 seeds before, and 0 of 600 now", from the "search" of a report; or NULL. */
char *pinned_quote_search(const json_t *search);
json_t *pinned_search_to_json(const struct seed_search *before, const struct seed_search *now);

/* One run, sealed and judged, with no second look. */
typedef int replay_function(const struct loaded_record *loaded,
			    const struct replay_request *request, struct replay *replay,
			    struct error *err);

/*
 * A schedule fits one run only, so a changed run that passes under it proves nothing. If `replay`
 * is such a run, this tries other seeds, and replaces it with one that fails if there is any.
 */
int pinned_search_again(const struct loaded_record *loaded, const struct replay_request *request,
			replay_function *run, struct replay *replay, struct error *err);
