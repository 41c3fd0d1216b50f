/* What `stability`, `verify`, `bisect` and `pin` have left in the records of one cause. */
#pragma once

#include "analyze/reports/regression/regression.h"

/* A zeroed one says that nothing was measured. */
struct measured {
	/* That of `stability`; "mixed" if the records' verdicts differ; NULL if none has one. */
	const char *verdict;
	size_t records;
	size_t replays; /* of the records whose verdict is not "inconclusive" */
	size_t reproduced;
	char *commit;	   /* the first bad one, or NULL */
	struct strv story; /* how the first pinned one comes to fail */
	size_t verified;   /* records, of which `self_contained` are so */
	size_t self_contained;
};

/* Files that are missing or unreadable add nothing. */
void measured_add(struct measured *measured, const struct run_summary *run);
void measured_release(struct measured *measured);

/* "flaky: 4 of 10 replays reproduced it (17% to 69%)". For one that has a verdict. */
ALLOCATES char *measured_describe(const struct measured *measured);
/* "3 of 4 verified records are self-contained". For one that has a verified record. */
ALLOCATES char *measured_describe_verified(const struct measured *measured);
/* {"verdict", "records", "replays", "reproduced", "interval"}, or NULL if it has no verdict. */
json_t *measured_to_json(const struct measured *measured);
