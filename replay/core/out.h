/* The folder that a replay is written to. */
#pragma once

#include "replay/core/loaded_record.h"

/* A new RUN/replays/N, or a new folder in the user's cache where RUN cannot be written. */
int out_choose(const struct loaded_record *loaded, char **ret_out, struct error *err);
/* Refuses what out_claim would, and changes nothing. */
int out_check(const struct loaded_record *loaded, const char *out, struct error *err);
/* Makes `out` an empty folder. It removes nothing but an earlier replay. */
int out_claim(const struct loaded_record *loaded, const char *out, struct error *err);
/* Removes a folder from out_choose in which no replay came about. */
void out_abandon(const char *out);
