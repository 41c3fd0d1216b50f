/*
 * Renames and hard links that would fail with EXDEV only because of the sandbox: from one of its
 * mounts to another, or of a folder that an overlay takes partly from the host.
 */
#pragma once

#include "replay/sandbox/watch/host.h"

/* `flags` are those of renameat2. Returns CALL_GOES_ON, CALL_IS_DONE or a negative errno. */
int moves_prepare(const struct sandbox *sandbox, const struct request *from,
		  const struct request *to, unsigned flags);
