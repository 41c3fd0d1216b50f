/* A triage as a document. Each function appends a whole file to `out`. */
#pragma once

#include "analyze/reports/triage/detail.h"
#include "base/buf.h"

/* What `triage --json` prints. */
json_t *report_json(const struct triage *triage);

/* A test case for every run. */
void report_junit(const struct triage *triage, struct cause_details *details, struct buf *out);
/* SARIF 2.1.0, with a rule and a result for every cause. */
void report_sarif(const struct triage *triage, struct cause_details *details, struct buf *out);
/* A summary for the page of a CI job. */
void report_markdown(const struct triage *triage, struct cause_details *details, struct buf *out);
void report_html(const struct triage *triage, struct cause_details *details, struct buf *out);
