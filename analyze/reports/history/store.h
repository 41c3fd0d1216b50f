/* The history database: one SQLite file. docs/history.md describes its tables. */
#pragma once

#include "analyze/reports/history/sql.h"

#define HISTORY_FORMAT 2
#define HISTORY_DEFAULT_PATH "refail-history.db"

/* The file to use: `option` if given, else $REFAIL_HISTORY, else the default. */
const char *history_path(const char *option);

/*
 * Brings an older database up to date, in its format and to today's signature rules, and refuses
 * a newer one. Close it with sql_close, also after an error.
 */
int history_open(const char *path, bool create, struct sql *ret, struct error *err);

/* Adds a line to an entry's life story, in the caller's transaction. `value` may be NULL. */
void history_log_event(struct sql *db, int64_t entry, const char *what, const char *value);
