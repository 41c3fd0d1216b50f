/* The end of a record's console, where a shell or a harness tells how a process died. */
#pragma once

#include "capture/record/record.h"

/* Whether the last MiB of run.log holds any of a NULL-terminated list of texts. */
bool console_tail_has(const struct record *record, const char *const *texts);
