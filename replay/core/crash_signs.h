/* Whether a replay should wait for a crash and take its stacks. That needs ptrace, so most do not.
 */
#pragma once

#include "replay/core/subject.h"

/* `planned` is the record of the run to come, with its changes. */
bool crash_is_likely(const struct subject *subject, const struct record *planned);
