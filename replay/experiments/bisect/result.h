/* A bisection as JSON: what `bisect --json` prints, the record keeps, and a search resumes from. */
#pragma once

#include "replay/experiments/bisect/bisect.h"

json_t *bisection_to_json(const struct bisection *bisection);
json_t *step_to_json(const struct bisection *bisection, const struct step *step);

/*
 * Chooses the file: the record's bisect.json, or for a pack or a read-only record one in the
 * user's cache. Takes over the steps in it, if they were built and replayed in the same way.
 */
int bisection_resume(struct bisection *bisection, struct error *err);
int bisection_save(const struct bisection *bisection, struct error *err);
