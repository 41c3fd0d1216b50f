#include "analyze/reports/markup/markup.h"
#include "analyze/reports/triage/formats/reports.h"
#include "analyze/reports/triage/history_note.h"
#include "base/text.h"

/* These keep the summary under the 1 MiB that GitHub shows of a job. */
#define ROW_LIMIT 50
#define DETAIL_LIMIT 10
#define CELL_WIDTH 200

static void add_cell(struct buf *out, const char *text)
{
	cleanup_free char *clipped = text_clipped(text, CELL_WIDTH);

	markdown_printf(out, " %s |", clipped);
}

static void add_row(struct buf *out, const struct triage *triage, const struct cause *cause)
{
	cleanup_free char *tests = cause_test_names(triage, cause, 3);
	cleanup_strv struct strv notes = { 0 };

	if (triage_has_history(triage, cause))
		strv_push_owned(&notes, history_note(cause));
	for (size_t i = 0; i < triage->axes.count; i++)
		if (triage_spread_matters(triage, &cause->spreads[i]))
			strv_push_owned(&notes, spread_note(&cause->spreads[i]));
	if (cause_is_flaky(cause))
		strv_push(&notes, "passed on retry");
	if (cause->measured.verdict)
		strv_push(&notes, cause->measured.verdict);
	if (cause->measured.commit)
		strv_push_owned(&notes, xasprintf("bisected to %.12s", cause->measured.commit));
	cleanup_free char *joined = strv_join(&notes, "; ");

	markdown_printf(out, "| %s | %zu |", cause->id, cause->runs.count);
	add_cell(out, cause->failure->title);
	add_cell(out, tests);
	add_cell(out, joined);
	buf_add_char(out, '\n');
}

static void add_details(struct buf *out, const struct cause *cause,
			const struct cause_detail *detail)
{
	cleanup_free char *title = text_clipped(cause->failure->title, CELL_WIDTH);
	cleanup_free char *command = failure_replay_command(cause->shortest, cause->failure);

	markup_printf(out, "\n<details><summary>%s. %s</summary>\n\n", cause->id, title);
	if (cause->diagnosis)
		markdown_printf(out, "Diagnosis: %s\n\n", cause->diagnosis);
	markdown_add_block(out, command);
	if (detail && detail->excerpt.count) {
		cleanup_free char *log = strv_join(&detail->excerpt, "\n");

		buf_add_char(out, '\n');
		markdown_add_block(out, log);
	}
	buf_add_str(out, "\n</details>\n");
}

static void add_causes(struct buf *out, struct cause_details *details, const struct cause *causes,
		       size_t count)
{
	buf_add_str(out, "\n| | Runs | Failure | Tests | Notes |\n|---|--:|---|---|---|\n");
	for (size_t i = 0; i < MIN_OF(count, ROW_LIMIT); i++)
		add_row(out, details->triage, &causes[i]);
	if (count > ROW_LIMIT)
		markdown_printf(out, "\nAnd %zu more.\n", count - ROW_LIMIT);
	for (size_t i = 0; i < MIN_OF(count, DETAIL_LIMIT); i++)
		add_details(out, &causes[i], cause_detail_of(details, &causes[i]));
}

static void add_damaged(struct buf *out, const struct regression *regression)
{
	size_t count = regression->damaged.count;

	buf_add_str(out, "\n### Damaged records\n\n");
	for (size_t i = 0; i < MIN_OF(count, ROW_LIMIT); i++)
		markdown_printf(out, "- %s\n", regression->damaged.items[i].error);
	if (count > ROW_LIMIT)
		markdown_printf(out, "- and %zu more\n", count - ROW_LIMIT);
}

void report_markdown(const struct triage *triage, struct cause_details *details, struct buf *out)
{
	size_t own = triage->causes.count - triage->infrastructure_causes;
	cleanup_free char *headline = triage_headline(triage);
	cleanup_free char *remainder = triage_remainder(triage);

	markdown_printf(out, "## %s\n\nIn %s: %s.\n", headline, triage->regression->root,
			remainder);
	if (own)
		add_causes(out, details, triage->causes.items, own);
	if (triage->infrastructure_causes) {
		buf_add_str(out, "\n### Infrastructure\n");
		add_causes(out, details, triage->causes.items + own, triage->infrastructure_causes);
	}
	if (triage->regression->damaged.count)
		add_damaged(out, triage->regression);
}
