#include "analyze/logs/parsers/common/verdict.h"

#include "analyze/logs/scan/scan.h"

void test_begin(struct finding *finding, const char *harness, struct span name)
{
	finding->kind = KIND_TEST;
	str_replace(&finding->function, span_copy(name));
	str_replace(&finding->test, span_copy(name));
	draft_set_text(finding, "harness", span_of(harness));
}

void verdict_set_title(struct finding *finding)
{
	if (finding->test && finding->type)
		finding->title = strncasecmp(finding->type, "fail", strlen("fail"))
					 ? xasprintf("%s failed: %s", finding->test, finding->type)
					 : xasprintf("%s failed", finding->test);
}

void verdict_emit(struct scan *scan, const struct log_line *line, const char *harness,
		  const struct fields *fields, bool repeats)
{
	cleanup_finding struct finding finding = { .weight = WEIGHT_VERDICT };

	test_begin(&finding, harness, fields->function);
	/* Past the limit nothing is kept anyway, and the search would only take time. */
	if (repeats && scan_findings(scan)->count < FINDING_LIMIT &&
	    emitted_any(scan, KIND_TEST, finding.function))
		return;
	draft_fill(&finding, fields);
	verdict_set_title(&finding);
	finding.first_line = finding.last_line = line->number;
	draft_emit(scan, &finding);
}
