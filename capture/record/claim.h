/* Finding a folder for a new record. Results are resolved paths of empty folders. */
#pragma once

#include "base/error.h"

/* A folder under `root`, named after the test and the time. Safe among any number of recorders. */
int claim_unique(const char *root, const char *name, char **ret_dir, struct error *err);
/* `dir` itself. An earlier passing record there is replaced; any other moves to DIR.1, DIR.2, … */
int claim_exact(const char *dir, char **ret_dir, struct error *err);
/* The first free one of PREFIX1, PREFIX2, … */
int claim_numbered(const char *prefix, char **ret_dir, struct error *err);
