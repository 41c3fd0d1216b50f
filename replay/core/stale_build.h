/* Whether a replay with --current ran a build that is older than its sources. */
#pragma once

#include "replay/core/loaded_record.h"

/*
 * A sentence that names the source and the built file, or NULL. It is a hint and never drift: the
 * source may be no part of this test. `used` is as replay/core/used.h describes it.
 */
char *stale_build_describe(const struct record *night, const struct manifest *used);
