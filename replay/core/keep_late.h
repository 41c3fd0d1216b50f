/* A run that passed kept no files. When a replay of it fails, that replay must keep them. */
#pragma once

#include "capture/record/record.h"
#include "capture/secret/secrets.h"

/* Keeps the files that are still as the manifest says, the needed ones first, within the budget. */
void keep_late(struct record *record, const struct secrets *secrets);
