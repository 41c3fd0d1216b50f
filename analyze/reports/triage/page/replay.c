/* The pane of a replay: its verdict, its drift, and the two consoles side by side. */
#include "analyze/compare/diff/words.h"
#include "analyze/reports/triage/page/parts.h"
#include "base/text.h"

#define DRIFT_LIMIT 8
#define ROW_LIMIT 40
#define LINE_WIDTH 400

static void add_marked(struct buf *out, const char *text, const char *other)
{
	cleanup_free bool *changed = words_changed(text, other);

	for (size_t at = 0, end; text[at]; at = end) {
		for (end = at; text[end] && changed[end] == changed[at];)
			end++;
		buf_add_str(out, changed[at] ? "<mark>" : "");
		markup_add_bytes(out, text + at, end - at);
		buf_add_str(out, changed[at] ? "</mark>" : "");
	}
}

static void add_side(struct buf *out, const char *class, const struct diff_line *line,
		     const struct diff_line *other)
{
	if (!line->text) {
		buf_add_str(out, "<td></td><td></td>");
		return;
	}
	cleanup_free char *text = text_clipped(line->text, LINE_WIDTH);
	cleanup_free char *facing = other->text ? text_clipped(other->text, LINE_WIDTH) : NULL;

	markup_printf(out, "<td class=\"number %s\">%zu</td><td class=\"%s\">", class,
		      (size_t)line->number, class);
	if (facing)
		add_marked(out, text, facing);
	else
		markup_add_text(out, text);
	if (line->count > 1)
		markup_printf(out, " <span class=\"muted\">× %zu</span>", (size_t)line->count);
	buf_add_str(out, "</td>");
}

static void add_diff(struct buf *out, const struct console_diff *diff)
{
	buf_add_str(out, "<table class=\"diff\"><colgroup><col><col><col><col></colgroup>\n"
			 "<thead><tr><th colspan=\"2\">Recorded</th>"
			 "<th colspan=\"2\">Replayed</th></tr></thead>\n");
	for (size_t i = 0; i < MIN_OF(diff->rows.count, ROW_LIMIT); i++) {
		const struct diff_row *row = &diff->rows.items[i];

		buf_add_str(out, "<tr>");
		add_side(out, "removed", &row->a, &row->b);
		add_side(out, "added", &row->b, &row->a);
		buf_add_str(out, "</tr>\n");
	}
	buf_add_str(out, "</table>\n");
	if (diff->rows.count > ROW_LIMIT)
		buf_add_str(out,
			    "<p class=\"muted\">More lines differ; refail diff shows them.</p>\n");
}

static void add_drift(struct buf *out, const json_t *drift)
{
	size_t count = json_array_size(drift);

	buf_add_str(out, "<ul class=\"drift\">");
	for (size_t i = 0; i < MIN_OF(count, DRIFT_LIMIT); i++) {
		const json_t *item = json_array_get(drift, i);
		const char *severity = json_get_string(item, "severity");
		const char *recorded = json_get_string(item, "recorded");
		const char *replayed = json_get_string(item, "replayed");

		markup_printf(
			out,
			"<li><span class=\"badge %s\">%s</span> %s <code>%s: %s → %s</code></li>\n",
			str_equal(severity, "blocking") ? "bad" : "", severity,
			json_get_string(item, "what"), json_get_string(item, "name"),
			recorded ? recorded : "absent", replayed ? replayed : "absent");
	}
	if (count > DRIFT_LIMIT)
		markup_printf(out, "<li class=\"muted\">and %zu more</li>", count - DRIFT_LIMIT);
	buf_add_str(out, "</ul>\n");
}

void page_add_replay(struct buf *out, const struct last_replay *replay)
{
	const char *verdict = json_get_string(replay->report, "verdict");

	markup_printf(out,
		      "<details class=\"pane\"><summary>Replay</summary><div class=\"replay\">\n"
		      "<p><span class=\"badge %s\">%s</span> <code class=\"muted\">%s</code></p>\n",
		      str_equal(verdict, "reproduced") ? "good" : "warn", verdict, replay->dir);
	add_drift(out, json_object_get(replay->report, "drift"));
	if (replay->diff.rows.count)
		add_diff(out, &replay->diff);
	else if (replay->diff.compared)
		buf_add_str(out, "<p class=\"muted\">The consoles agree, apart from noise.</p>\n");
	buf_add_str(out, "</div></details>\n");
}
