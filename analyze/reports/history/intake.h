/* Adds results to the history. */
#pragma once

#include "analyze/reports/history/batch.h"
#include "analyze/reports/history/sql.h"

struct entry_ids {
	VEC_OF(int64_t);
};

struct intake {
	size_t added;
	size_t failed;		  /* of those added */
	size_t present;		  /* added before, and left as they were */
	size_t nights;		  /* that were new */
	struct entry_ids entries; /* of the failures that were added */
};

#define cleanup_intake cleanup(intake_release)

/* Adds all of the batch or none of it. Sorts the batch by time. */
int history_add(struct sql *db, struct batch *batch, struct intake *ret, struct error *err);
void intake_release(struct intake *intake);

/* Whether `text` is a day of the calendar, written as 2026-01-31. */
bool date_is_valid(const char *text);
