/* The triage page. It is whole without its script, which CI servers often block. */
#include "analyze/reports/triage/formats/reports.h"
#include "analyze/reports/triage/page/parts.h"
#include "base/embed.h"

#define DAMAGED_LIMIT 200

EMBED_TEXT(triage_page_style, "analyze/reports/triage/page/triage.css");
EMBED_TEXT(triage_page_script, "analyze/reports/triage/page/triage.js");

static char *describe_regression(const struct regression *regression)
{
	const char *commit = regression_common_label(regression, "commit");

	return commit ? xasprintf("%s, at commit %.10s", regression->root, commit)
		      : xstrdup(regression->root);
}

static void add_causes(struct buf *out, const char *heading, const struct cause *causes,
		       size_t count, struct cause_details *details)
{
	if (count == 0)
		return;
	markup_printf(out, "<section class=\"causes\"><h2>%s</h2>\n", heading);
	for (size_t i = 0; i < MIN_OF(count, PAGE_CAUSE_LIMIT); i++)
		page_add_cause(out, &causes[i], details);
	if (count > PAGE_CAUSE_LIMIT)
		markup_printf(out, "<p class=\"muted\">And %zu more, which --json lists.</p>\n",
			      count - PAGE_CAUSE_LIMIT);
	buf_add_str(out, "</section>\n");
}

static void add_damaged(struct buf *out, const struct regression *regression)
{
	size_t count = regression->damaged.count;

	if (count == 0)
		return;
	buf_add_str(out,
		    "<section><h2>Damaged records</h2>\n<ul class=\"card damaged-records\">\n");
	for (size_t i = 0; i < MIN_OF(count, DAMAGED_LIMIT); i++)
		markup_printf(out, "<li>%s</li>\n", regression->damaged.items[i].error);
	if (count > DAMAGED_LIMIT)
		markup_printf(out, "<li>And %zu more, which --json lists.</li>\n",
			      count - DAMAGED_LIMIT);
	buf_add_str(out, "</ul></section>\n");
}

void report_html(const struct triage *triage, struct cause_details *details, struct buf *out)
{
	size_t own = triage->causes.count - triage->infrastructure_causes;
	cleanup_free char *headline = triage_headline(triage);
	cleanup_free char *subtitle = describe_regression(triage->regression);
	const struct html_page page = {
		.command = "triage",
		.title = headline,
		.subtitle = subtitle,
		.style = triage_page_style,
		.script = triage_page_script,
	};

	html_begin(out, &page);
	buf_add_str(out, "<input id=\"filter\" type=\"search\" aria-label=\"Filter\" "
			 "placeholder=\"Filter by test, function, label…  ( / )\">\n");
	page_add_overview(out, triage);
	buf_add_str(out, "<div class=\"columns\">\n<div class=\"list\">");
	add_causes(out, "Causes", triage->causes.items, own, details);
	if (triage->infrastructure_causes)
		add_causes(out, "Infrastructure", triage->causes.items + own,
			   triage->infrastructure_causes, details);
	add_damaged(out, triage->regression);
	buf_add_str(out, "</div>\n<aside>\n");
	page_add_grids(out, triage);
	buf_add_str(out, "</aside>\n</div>\n");
	html_end(out, &page);
}
