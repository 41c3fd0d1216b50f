/* The counts, and every run on a line of time, where an outage shows as a cluster. */
#include "analyze/reports/triage/page/parts.h"
#include "base/clock.h"
#include "base/text.h"

#define COLUMN_LIMIT 120

struct start {
	int64_t ns;
	size_t run;
};

static int compare_starts(const void *left, const void *right)
{
	const struct start *a = left, *b = right;

	if (a->ns != b->ns)
		return a->ns < b->ns ? -1 : 1;
	return a->run < b->run ? -1 : 1;
}

static void add_count(struct buf *out, const char *class, size_t count, const char *words)
{
	if (count)
		markup_printf(out, "<li class=\"%s\"><b>%zu</b> %s</li>", class, count, words);
}

static void add_counts(struct buf *out, const struct triage *triage)
{
	const struct regression *regression = triage->regression;

	buf_add_str(out, "<ul class=\"counts\">");
	add_count(out, "passed", regression_count(regression, RUN_PASSED), "passed");
	add_count(out, "failed",
		  regression_count(regression, RUN_FAILED) - triage->infrastructure_runs, "failed");
	add_count(out, "infrastructure", triage->infrastructure_runs, "infrastructure");
	add_count(out, "skipped", regression_count(regression, RUN_SKIPPED), "skipped");
	add_count(out, "xfailed", regression_count(regression, RUN_XFAILED), "failed as expected");
	add_count(out, "live", regression_count(regression, RUN_LIVE), "still running");
	add_count(out, "damaged", regression->damaged.count, "damaged");
	buf_add_str(out, "</ul>\n");
}

static void add_column(struct buf *out, const struct triage *triage, const struct start *first,
		       const struct start *end)
{
	cleanup_slices struct slices slices = { 0 };

	for (const struct start *start = first; start < end; start++)
		slices_add_run(&slices, triage, start->run);
	buf_add_str(out, "<div>");
	vec_foreach(slice, &slices)
		page_add_slice(out, triage, slice);
	buf_add_str(out, "</div>\n");
}

static void add_timeline(struct buf *out, const struct triage *triage)
{
	size_t count = triage->regression->runs.count;
	size_t columns = MIN_OF(count, COLUMN_LIMIT);
	cleanup_free struct start *starts = xcalloc(count, sizeof(*starts));

	for (size_t i = 0; i < count; i++)
		starts[i] = (struct start){ triage_run(triage, i)->started_ns, i };
	qsort(starts, count, sizeof(*starts), compare_starts);

	markup_printf(out, "<figure><div class=\"timeline%s\" aria-hidden=\"true\">\n",
		      count > columns ? " tall" : "");
	for (size_t i = 0; i < columns; i++)
		add_column(out, triage, starts + i * count / columns,
			   starts + (i + 1) * count / columns);
	cleanup_free char *first = format_utc(starts[0].ns);
	cleanup_free char *last = format_utc(starts[count - 1].ns);

	markup_printf(out,
		      "</div><figcaption><time>%s</time><span>the runs in order of their start"
		      "</span><time>%s</time></figcaption></figure>\n",
		      first, last);
}

void page_add_overview(struct buf *out, const struct triage *triage)
{
	buf_add_str(out, "<section class=\"card overview\">\n");
	add_counts(out, triage);
	if (triage->regression->runs.count)
		add_timeline(out, triage);
	buf_add_str(out, "</section>\n");
}
