/* Tests down the side, a label's values along the top, and in each cell how those runs ended. */
#include "analyze/reports/triage/page/parts.h"

#define ROW_LIMIT 300
#define COLUMN_LIMIT 48
#define GRID_LIMIT 3
/* With more columns than this, their headings stand on end. */
#define LEVEL_HEADING_LIMIT 4

struct row {
	size_t test;
	size_t failed;
};

struct rows {
	VEC_OF(struct row);
};

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->failed != b->failed)
		return a->failed > b->failed ? -1 : 1;
	return a->test < b->test ? -1 : 1;
}

static void list_rows(const struct triage *triage, struct rows *rows)
{
	for (size_t test = 0; test < triage->tests.values.count; test++) {
		struct row *row = vec_push(rows, { .test = test });

		vec_foreach(run, &triage->tests.runs[test])
			row->failed += triage->cause_of_run[*run] != NULL;
	}
	vec_sort(rows, compare_rows);
}

static size_t count_columns(const struct axis *axis)
{
	return axis ? MIN_OF(axis->values.count, COLUMN_LIMIT) : 1;
}

static void add_row(struct buf *out, const struct triage *triage, const struct axis *axis,
		    size_t test)
{
	const char *name = triage->tests.values.items[test];
	struct slices cells[COLUMN_LIMIT] = { 0 };

	vec_foreach(run, &triage->tests.runs[test]) {
		size_t column = axis ? axis->value_of_run[*run] : 0;

		if (column < COLUMN_LIMIT)
			slices_add_run(&cells[column], triage, *run);
	}
	markup_printf(out, "<tr><th scope=\"row\" title=\"%s\">%s</th>", name, name);
	for (size_t column = 0; column < count_columns(axis); column++) {
		buf_add_str(out, "<td><div>");
		vec_foreach(slice, &cells[column])
			page_add_slice(out, triage, slice);
		buf_add_str(out, "</div></td>");
		slices_release(&cells[column]);
	}
	buf_add_str(out, "</tr>\n");
}

/* A NULL axis gives one column. */
static void add_grid(struct buf *out, const struct triage *triage, const struct axis *axis,
		     const struct rows *rows)
{
	size_t columns = count_columns(axis);

	markup_printf(out,
		      "<h2>Tests%s%s</h2>\n<div class=\"card grid%s\">"
		      "<table style=\"--columns:%zu\">\n<thead><tr><td></td>",
		      axis ? " by " : "", axis ? axis->label : "",
		      columns > LEVEL_HEADING_LIMIT ? " dense" : "", columns);
	for (size_t column = 0; column < columns; column++)
		markup_printf(out, "<th scope=\"col\"><span>%s</span></th>",
			      axis ? axis->values.items[column] : "runs");
	buf_add_str(out, "</tr></thead>\n<tbody>\n");
	for (size_t i = 0; i < MIN_OF(rows->count, ROW_LIMIT); i++)
		add_row(out, triage, axis, rows->items[i].test);
	buf_add_str(out, "</tbody></table>\n");
	if (rows->count > ROW_LIMIT)
		markup_printf(
			out,
			"<p class=\"muted\">Showing the %d tests, of %zu, that failed most.</p>\n",
			ROW_LIMIT, rows->count);
	if (axis && axis->values.count > columns)
		markup_printf(out, "<p class=\"muted\">Showing the first %zu values of %zu.</p>\n",
			      columns, axis->values.count);
	buf_add_str(out, "</div>\n");
}

void page_add_grids(struct buf *out, const struct triage *triage)
{
	struct rows rows = { 0 };

	list_rows(triage, &rows);
	if (triage->axes.count == 0)
		add_grid(out, triage, NULL, &rows);
	for (size_t i = 0; i < MIN_OF(triage->axes.count, GRID_LIMIT); i++)
		add_grid(out, triage, &triage->axes.items[i], &rows);
	vec_release(&rows);
}
