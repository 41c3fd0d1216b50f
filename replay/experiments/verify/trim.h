/* Taking out of a record what its failure does not need. */
#pragma once

#include "replay/core/loaded_record.h"

/*
 * `used` must be all that the failure uses. This changes the manifest in memory only: the caller
 * writes it, and then calls store_drop_unlisted.
 */
void trim_record(struct loaded_record *loaded, const struct manifest *used);
