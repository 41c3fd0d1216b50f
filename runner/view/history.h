/* The results of `history`, for the terminal or as JSON. */
#pragma once

#include "analyze/reports/history/ledger.h"

/* `ledger` holds the entries of the failures that were added. */
void view_history_intake(const char *path, const struct batch *batch, const struct intake *intake,
			 const struct ledger *ledger, bool json);
void view_history_list(const struct ledger *ledger, bool all, bool json);
void view_history_entry(const struct ledger *ledger, const struct history_entry *entry, bool json);
