/* From a record and its changes to the record of the changed run. */
#pragma once

#include "replay/core/changes.h"

/* Why a file is not kept when --current or --map has put today's in its place. */
#define REASON_TODAYS "today's"

/* `record` is a copy of the original. Its program has no path if that must be looked up again. */
int changes_apply(const struct changes *changes, struct record *record, struct error *err);
/* Refuses a map of a folder that neither the record knows nor its replay `used`: it is mistyped. */
int changes_check_maps(const struct changes *changes, const struct record *original,
		       const struct manifest *used, struct error *err);
