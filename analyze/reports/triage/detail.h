/* What the reports show of a cause beyond its summary. It takes reading logs, so it is lazy. */
#pragma once

#include "analyze/compare/run/analysis.h"
#include "analyze/reports/triage/triage.h"

/* The causes after so many have no details. The infrastructure's are counted apart. */
#define DETAILED_CAUSE_LIMIT 100

/* All of the cause's shortest record. What cannot be read is left zeroed. */
struct cause_detail {
	struct record record;
	struct analysis analysis;
	const struct finding *finding; /* of the cause, among the run's failures; or NULL */

	struct strv excerpt;   /* the lines of the log around the finding, or else its last lines */
	uint64_t excerpt_line; /* the number of the first */
};

struct cause_details {
	const struct triage *triage;
	const char *config;		/* as in struct analysis_options */
	struct cause_detail **of_cause; /* starts as NULL */
};

#define cleanup_cause_details cleanup(cause_details_release)

/* NULL past the limit. */
const struct cause_detail *cause_detail_of(struct cause_details *details,
					   const struct cause *cause);
void cause_details_release(struct cause_details *details);

/* A source file relative to the record's workspace if it lies there, and else as the log has it. */
ALLOCATES char *cause_detail_source_path(const struct cause_detail *detail, const char *file);
/* "src/cache.c:50", or NULL. `detail` may be NULL. */
char *cause_detail_location(const struct cause_detail *detail);
