#include "runner/view/summary.h"

#include "analyze/logs/symbols/excerpt.h"
#include "analyze/reports/markup/html.h"
#include "base/clock.h"
#include "base/embed.h"
#include "base/text.h"

#define SOURCE_CONTEXT 3
#define WIDEST_LINE 1000

EMBED_TEXT(summary_style, "runner/view/summary.css");

static void add_lines(struct buf *out, const struct strv *lines)
{
	strv_foreach(line, lines) {
		cleanup_free char *shown = text_clipped(line, WIDEST_LINE);

		markup_printf(out, "<p>%s</p>", shown);
	}
}

static void add_conclusion(struct buf *out, const struct summary *summary)
{
	static const char *const tones[] = { [CONCLUSION_EXPLAINED] = "good",
					     [CONCLUSION_REPRODUCED] = "info",
					     [CONCLUSION_NOT_REPRODUCED] = "bad",
					     [CONCLUSION_INCONCLUSIVE] = "warn" };

	markup_printf(out,
		      "<section class=\"card conclusion %s\">\n<span class=\"badge\">%s</span>\n"
		      "<p class=\"cause\">%s</p>\n",
		      tones[summary->conclusion], conclusion_name(summary->conclusion),
		      summary->headline);
	html_add_command(out, summary->debug_command);
	buf_add_str(out, "</section>\n");
}

static void add_steps(struct buf *out, const struct summary *summary)
{
	buf_add_str(out, "<h2>The investigation</h2>\n<dl class=\"card steps\">\n");
	array_foreach(row, summary->rows) {
		markup_printf(out, "<div class=\"%s\"><dt>%s</dt><dd>",
			      row->is_skipped ? "step muted" : "step", row->label);
		add_lines(out, &row->lines);
		if (row->command) {
			buf_add_str(out, "<details><summary class=\"muted\">command</summary>");
			html_add_command(out, row->command);
			buf_add_str(out, "</details>");
		}
		buf_add_str(out, "</dd></div>\n");
	}
	buf_add_str(out, "</dl>\n");
}

static void add_place(struct buf *out, const struct record *record,
		      const struct place_of_failure *place)
{
	cleanup_strv struct strv lines = { 0 };
	long number = excerpt_read(record, &place->frame, SOURCE_CONTEXT, &lines);

	markup_printf(out, "<section class=\"card place\"><h3>%s</h3>", place->text);
	if (lines.count > 0)
		buf_add_str(out, "<pre>");
	strv_foreach(line, &lines) {
		markup_printf(out, "<span class=\"%s\"><i>%ld</i>%s</span>",
			      number == place->frame.line ? "line guilty" : "line", number, line);
		number++;
	}
	buf_printf(out, "%s</section>\n", lines.count > 0 ? "</pre>" : "");
}

void summary_to_html(const struct loaded_record *loaded, const struct summary *summary,
		     struct buf *out)
{
	const struct record *record = &loaded->record;
	cleanup_free char *started = record->started_ns ? format_utc(record->started_ns) : NULL;
	cleanup_free char *subtitle = xasprintf("%s%s%s", record->name ?: loaded->path,
						started ? ", recorded " : "", started ?: "");
	const struct html_page page = { .command = "explain",
					.title = loaded->analysis.title,
					.subtitle = subtitle,
					.style = summary_style };

	html_begin(out, &page);
	add_conclusion(out, summary);
	add_steps(out, summary);
	if (summary->places.count > 0)
		buf_add_str(out, "<h2>Where it failed</h2>\n");
	vec_foreach(place, &summary->places)
		add_place(out, record, place);
	html_end(out, &page);
}
