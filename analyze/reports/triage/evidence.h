/* What the reports show of a cause beyond its summary. It takes reading logs, so it is lazy. */
#pragma once

#include "analyze/compare/run/analysis.h"
#include "analyze/reports/triage/triage.h"

/* The causes after so many have no evidence. The infrastructure's are counted apart. */
#define EVIDENCE_LIMIT 100

/* All of the cause's shortest record. What cannot be read is left zeroed. */
struct evidence {
	struct record record;
	struct analysis analysis;

	struct strv excerpt;   /* the lines of the log around the finding, or else its last lines */
	uint64_t excerpt_line; /* the number of the first */
};

struct evidences {
	const struct triage *triage;
	const char *config;	    /* as in struct analysis_options */
	struct evidence **of_cause; /* starts as NULL */
};

#define cleanup_evidences cleanup(evidences_release)

/* NULL past the limit. */
const struct evidence *evidence_of(struct evidences *evidences, const struct cause *cause);
void evidences_release(struct evidences *evidences);

/* A source file relative to the record's workspace if it lies there, and else as the log has it. */
ALLOCATES char *evidence_source_path(const struct evidence *evidence, const char *file);
/* "src/cache.c:50", or NULL. `evidence` may be NULL. */
char *evidence_location(const struct evidence *evidence);
