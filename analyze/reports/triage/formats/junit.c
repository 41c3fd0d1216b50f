/* JUnit XML has no one schema. This is what both Ant's and Jenkins's accept. */
#include "analyze/reports/markup/markup.h"
#include "analyze/reports/triage/formats/reports.h"
#include "base/clock.h"

/* "alu [config=asan seed=7]", since CI systems merge test cases of one name. */
static void add_case_name(struct buf *out, const struct run_summary *run)
{
	cleanup_free char *labels = strv_join(&run->labels, " ");

	markup_add_text(out, run->name);
	if (*labels)
		markup_printf(out, " [%s]", labels);
}

static void add_failure(struct buf *out, const struct run_summary *run, const struct cause *cause,
			struct evidences *evidences)
{
	const struct evidence *evidence =
		run == cause->shortest ? evidence_of(evidences, cause) : NULL;
	const char *element = cause->infrastructure ? "error" : "failure";
	const char *type = run->type ? run->type : run->kind;
	cleanup_free char *command = run_replay_command(run);

	markup_printf(out, "<%s message=\"%s\" type=\"%s\">", element, run->title,
		      type ? type : "outcome");
	markup_printf(out, "%s\nCause %s, which failed %zu of the runs.\n", run->title, cause->id,
		      cause->runs.count);
	if (run->diagnosis)
		markup_printf(out, "Diagnosis: %s\n", run->diagnosis);
	markup_printf(out, "Replay: %s\n", command);
	if (evidence)
		strv_foreach(line, &evidence->excerpt)
			markup_printf(out, "\n%s", line);
	markup_printf(out, "</%s>", element);
}

static void add_case(struct buf *out, const struct triage *triage, size_t index,
		     struct evidences *evidences)
{
	static const char *const skip_reasons[RUN_STATUS_COUNT] = {
		[RUN_SKIPPED] = "skipped",
		[RUN_XFAILED] = "failed as expected",
		[RUN_LIVE] = "still running",
	};
	const struct run_summary *run = triage_run(triage, index);

	buf_add_str(out, "<testcase name=\"");
	add_case_name(out, run);
	/* CI systems show "classname.name" unless the two are equal. */
	buf_add_str(out, "\" classname=\"");
	add_case_name(out, run);
	markup_printf(out, "\" time=\"%.3f\">", run->duration);
	if (triage->cause_of_run[index])
		add_failure(out, run, triage->cause_of_run[index], evidences);
	else if (skip_reasons[run->status])
		markup_printf(out, "<skipped message=\"%s\"/>", skip_reasons[run->status]);
	buf_add_str(out, "</testcase>\n");
}

static void begin_suite(struct buf *out, const struct triage *triage)
{
	const struct regression *regression = triage->regression;
	size_t failed = regression_count(regression, RUN_FAILED);
	size_t passed = regression_count(regression, RUN_PASSED);
	cleanup_free char *started = format_utc(regression_started_ns(regression));
	const char *host = regression_common_label(regression, "host");
	double seconds = 0;

	vec_foreach(run, &regression->runs)
		seconds += run->duration;
	/* Ant's schema forbids the "Z". */
	started[strlen(started) - 1] = '\0';
	markup_printf(out,
		      "<testsuite name=\"%s\" package=\"refail\" id=\"0\" timestamp=\"%s\" "
		      "hostname=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
		      "skipped=\"%zu\" time=\"%.3f\">\n<properties/>\n",
		      regression->root, started, host && *host ? host : "localhost",
		      regression->runs.count + regression->damaged.count,
		      failed - triage->infrastructure_runs,
		      triage->infrastructure_runs + regression->damaged.count,
		      regression->runs.count - failed - passed, seconds);
}

void report_junit(const struct triage *triage, struct evidences *evidences, struct buf *out)
{
	buf_add_str(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
	begin_suite(out, triage);
	for (size_t i = 0; i < triage->regression->runs.count; i++)
		add_case(out, triage, i, evidences);
	vec_foreach(record, &triage->regression->damaged)
		markup_printf(out,
			      "<testcase name=\"%s\" classname=\"%s\" time=\"0\">"
			      "<error message=\"%s\" type=\"damaged record\"/></testcase>\n",
			      record->dir, record->dir, record->error);
	buf_add_str(out, "<system-out/>\n<system-err/>\n</testsuite>\n</testsuites>\n");
}
