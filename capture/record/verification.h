/* What `refail verify` found out about a record. */
#pragma once

#include "base/fields.h"

struct verification {
	bool is_present;
	char *verdict;		/* as `stability` gives it */
	bool is_self_contained; /* it holds all that its replays read, but for system files */
	struct strv lacks;	/* "PATH (WHY)" */
	double watched_seconds; /* if only the start of the run was replayed; else 0 */
};

extern const struct field_type verification_type;

/* "self-contained", "not self-contained" or "only its start was watched" */
const char *verification_containment(const struct verification *verification);
/* "stable, self-contained"; NULL if the record was not verified. */
char *verification_describe(const struct verification *verification);
