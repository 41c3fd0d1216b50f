/* Whether a replay should wait for a crash and take its stacks. That needs ptrace, so most do not.
 */
#pragma once

#include "replay/core/loaded_record.h"

/* `planned` is the record of the run to come, with its changes. */
bool crash_is_likely(const struct loaded_record *loaded, const struct record *planned);
