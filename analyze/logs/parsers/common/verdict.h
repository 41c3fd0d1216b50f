/* A harness's word that a test failed, where it does not say why. */
#pragma once

#include "analyze/logs/parsers/common/draft.h"

/*
 * Emits a verdict on the test that `fields` gives as its function, with its type and text.
 * Harnesses list their failures again at the end: a verdict that `repeats` is dropped if the
 * test already has a finding.
 */
void verdict_emit(struct scan *scan, const struct log_line *line, const char *harness,
		  const struct fields *fields, bool repeats);

/* "NAME failed: Timeout", if the verdict has a test and a type. */
void verdict_set_title(struct finding *finding);

/* Makes `finding` one about a test. */
void test_begin(struct finding *finding, const char *harness, struct span name);
