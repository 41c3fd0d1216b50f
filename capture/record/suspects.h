/* How telling each kind of suspect drift is, and a few words for it. */
#pragma once

#include "base/json.h"

/* Lower is more telling. */
size_t suspect_rank(const char *what, const char *name);
/*
 * The suspects in the drift of a report, in about `width` characters: "load, a seccomp filter and 3
 * more". NULL if there are none.
 */
char *suspects_summarize(const json_t *drift, size_t width);
