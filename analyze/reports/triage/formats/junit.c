/* JUnit XML has no one schema. This is what both Ant's and Jenkins's accept. */
#include "analyze/reports/markup/markup.h"
#include "analyze/reports/triage/formats/reports.h"
#include "base/clock.h"

/* "alu [config=asan seed=7]", since CI systems merge test cases of one name. */
static void add_case_name(struct buf *out, const struct run_summary *run,
			  const struct run_failure *failure)
{
	cleanup_free char *labels = strv_join(&run->labels, " ");

	markup_add_text(out, run->name);
	if (failure && run->failures.count > 1 && !run->infrastructure)
		markup_printf(out, ": %s", failure->test ?: failure->title);
	if (*labels)
		markup_printf(out, " [%s]", labels);
}

/* `failure` is NULL for a run without one. */
static void begin_case(struct buf *out, const struct run_summary *run,
		       const struct run_failure *failure)
{
	bool is_first = !failure || failure == run->failures.items;

	buf_add_str(out, "<testcase name=\"");
	add_case_name(out, run, failure);
	/* CI systems show "classname.name" unless the two are equal. */
	buf_add_str(out, "\" classname=\"");
	add_case_name(out, run, failure);
	markup_printf(out, "\" time=\"%.3f\">", is_first ? run->duration : 0);
}

struct failed_case {
	const struct occurrence *occurrence;
	const struct cause *cause;
};

static void add_failed_case(struct buf *out, const struct triage *triage,
			    const struct failed_case *test, struct cause_details *details)
{
	const struct run_summary *run = triage_run(triage, test->occurrence->run);
	const struct run_failure *failure = test->occurrence->failure;
	const struct cause *cause = test->cause;
	const struct cause_detail *detail =
		failure == cause->failure ? cause_detail_of(details, cause) : NULL;
	const char *element = cause->infrastructure ? "error" : "failure";
	cleanup_free char *command = failure_replay_command(run, failure);

	begin_case(out, run, failure);
	markup_printf(out, "<%s message=\"%s\" type=\"%s\">", element, failure->title,
		      failure->type ?: failure->kind ?: "outcome");
	markup_printf(out, "%s\nCause %s, which failed %zu of the runs.\n", failure->title,
		      cause->id, cause->runs.count);
	if (run->diagnosis)
		markup_printf(out, "Diagnosis: %s\n", run->diagnosis);
	if (run->passed_on_retry)
		buf_add_str(out, "It passed when it was tried again.\n");
	markup_printf(out, "Replay: %s\n", command);
	if (detail)
		strv_foreach(line, &detail->excerpt)
			markup_printf(out, "\n%s", line);
	markup_printf(out, "</%s></testcase>\n", element);
}

static void add_other_case(struct buf *out, const struct run_summary *run)
{
	static const char *const skip_reasons[RUN_STATUS_COUNT] = {
		[RUN_SKIPPED] = "skipped",
		[RUN_XFAILED] = "failed as expected",
		[RUN_LIVE] = "still running",
	};

	begin_case(out, run, NULL);
	if (skip_reasons[run->status])
		markup_printf(out, "<skipped message=\"%s\"/>", skip_reasons[run->status]);
	buf_add_str(out, "</testcase>\n");
}

static int by_run(const void *left, const void *right)
{
	const struct occurrence *a = ((const struct failed_case *)left)->occurrence;
	const struct occurrence *b = ((const struct failed_case *)right)->occurrence;

	if (a->run != b->run)
		return a->run < b->run ? -1 : 1;
	return a->failure < b->failure ? -1 : 1;
}

/* In the order of the runs: one for each failure of a run that failed, and one for any other. */
static void add_cases(struct buf *out, const struct triage *triage, struct cause_details *details)
{
	struct {
		VEC_OF(struct failed_case);
	} failed = { 0 };
	size_t next = 0;

	vec_foreach(cause, &triage->causes)
		vec_foreach(occurrence, &cause->occurrences)
			vec_push(&failed, { occurrence, cause });
	vec_sort(&failed, by_run);
	for (size_t i = 0; i < triage->regression->runs.count; i++) {
		if (!triage->cause_of_run[i])
			add_other_case(out, triage_run(triage, i));
		while (next < failed.count && failed.items[next].occurrence->run == i)
			add_failed_case(out, triage, &failed.items[next++], details);
	}
	vec_release(&failed);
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
		      regression->runs.count - failed + triage->occurrences.count +
			      regression->damaged.count,
		      triage->occurrences.count - triage->infrastructure_runs,
		      triage->infrastructure_runs + regression->damaged.count,
		      regression->runs.count - failed - passed, seconds);
}

void report_junit(const struct triage *triage, struct cause_details *details, struct buf *out)
{
	buf_add_str(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
	begin_suite(out, triage);
	add_cases(out, triage, details);
	vec_foreach(record, &triage->regression->damaged)
		markup_printf(out,
			      "<testcase name=\"%s\" classname=\"%s\" time=\"0\">"
			      "<error message=\"%s\" type=\"damaged record\"/></testcase>\n",
			      record->dir, record->dir, record->error);
	buf_add_str(out, "<system-out/>\n<system-err/>\n</testsuite>\n</testsuites>\n");
}
