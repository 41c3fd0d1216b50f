#include "analyze/logs/parsers/simulators/hdl.h"

void hdl_fill(struct hdl_report *report, const struct fields *fields)
{
	report->finding.kind = "hdl";
	draft_fill(&report->finding, fields);
	if (!report->time)
		report->time = span_copy(fields->time);
}

void hdl_close(void *opaque, bool cut, struct scan *scan)
{
	struct hdl_report *report = opaque;
	struct finding *finding = &report->finding;
	cleanup_free char *time = take_ptr(report->time);
	const char *message = finding->message ?: "";

	(void)cut;
	if (!finding->kind)
		return;
	finding->check = xasprintf("%.*s%s%s", (int)strcspn(message, "\n"), message,
				   time ? " at time " : "", time ?: "");
	draft_set_text(finding, "time", span_of(time));
	draft_emit(scan, finding);
}
