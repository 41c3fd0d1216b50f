/* `show --brief`: a record as Markdown for a ticket or a language model. docs/brief.md has more. */
#pragma once

#include "replay/core/loaded_record.h"

/* No brief is longer. */
#define BRIEF_LIMIT (32 * KIB)

ALLOCATES char *brief_compose(const struct loaded_record *loaded);
int view_brief(const struct loaded_record *loaded, struct error *err);
