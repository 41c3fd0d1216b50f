/* Enough of one failed run to work out its group key again, after its record is gone. */
#pragma once

#include "analyze/compare/run/analysis.h"
#include "base/buf.h"

/* Among the facts: as `by_test` of struct failure. */
#define SAMPLE_BY_TEST "by_test"

struct sample {
	json_t *facts;	/* what analysis reads of a record, apart from its logs */
	struct buf log; /* of a long log, the part around the failure and the end */
};

#define cleanup_sample cleanup(sample_release)

/* `group` is that of the failure which must be in it, or NULL for the first. */
int sample_of_record(const char *dir, const char *group, struct sample *ret, struct error *err);
/* For a test of which only the name and the text of its failure are known. */
struct sample sample_of_text(const char *name, const char *text);
void sample_release(struct sample *sample);

/* Analyzes it under today's rules. */
int sample_analyze(const struct sample *sample, struct analysis *ret, struct error *err);
