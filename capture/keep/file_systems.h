/* What the file systems under a run's files would not allow, which a replay's own disk would. */
#pragma once

#include "capture/record/manifest.h"

/* Sets `read_only`, `no_exec` and `disk_full` in every entry that is not a system file. */
void file_systems_note(struct manifest *manifest);
/* Whether the path lies on a network file system, where every host sees the same file. */
bool file_system_is_shared(const char *path);
