/* Completing a record with what its replays used. */
#pragma once

#include "replay/experiments/verify/usage.h"

/*
 * Adds to the manifest, and to the kept files, whatever was used and is provably as the run had it.
 * The record's secrets come from this process's environment. The caller writes the manifest.
 */
void complete_record(struct record *record, const struct usage *usage);
/* Appends "PATH (WHY)" for each file that was read and that the record does not hold. */
void list_lacking_files(const struct record *record, const struct usage *usage,
			struct strv *lacking);
