/* Whether a failure keeps to some configurations. Private to trend.c. */
#pragma once

#include "analyze/reports/history/trend.h"

struct specificity {
	struct strv labels; /* NAME=value; empty if no label tells failing runs from passing ones */
	bool significant;   /* chance would hardly have put every failure there */
};

/* Looks at the runs from the failure's first night to its last. */
struct specificity specificity_find(const struct observations *observations, size_t first_night,
				    size_t last_night);

/* Whether a run has, for each name in `wanted`, one of the values given there. */
bool labels_match(const struct strv *labels, const struct strv *wanted);
