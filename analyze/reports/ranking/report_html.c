#include "analyze/reports/ranking/report.h"

#include "analyze/reports/markup/html.h"
#include "base/embed.h"
#include "base/text.h"

#define SHOWN_CAUSE_LIMIT 20
#define SHOWN_RUN_LIMIT 200
#define OPEN_ROWS 10
/* A longer file is shown only around its listed lines. */
#define WHOLE_FILE_LINES 300
#define CONTEXT_LINES 10
#define SHOWN_LINE_BYTES 1000

EMBED_TEXT(localization_style, "analyze/reports/ranking/report.css");
EMBED_TEXT(localization_script, "analyze/reports/ranking/report.js");

/* One cause's part of the page. */
struct section {
	struct buf *out;
	const struct localization *localization;
	const struct cause *cause;
	size_t number;
	const struct suspect **by_line;
	bool *listed; /* by line: it has a row in one of the tables */
};

/* From 0 for the least suspicious of the executed lines to 1 for the most. */
static double heat(const struct section *section, const struct suspect *suspect)
{
	const struct suspects *lines = &section->cause->ranking.lines;
	double highest = lines->items[0].score;
	double lowest = lines->items[lines->count - 1].score;

	return highest > lowest ? (suspect->score - lowest) / (highest - lowest) : 0.5;
}

static void add_chain(const struct section *section)
{
	buf_add_str(section->out, "<ol class=\"chain card\">\n");
	vec_foreach(step, &section->cause->chain) {
		markup_printf(section->out, "<li class=\"step-%s\"><b>%s</b><div>%s", step->kind,
			      step->kind, step->text);
		if (step->detail)
			markup_printf(section->out, "<code>%s</code>", step->detail);
		buf_add_str(section->out, "</div></li>\n");
	}
	buf_add_str(section->out, "</ol>\n");
}

static void add_evidence(struct buf *out, const struct suspect *suspect)
{
	if (suspect->trait.score > 0) {
		cleanup_free char *text = trait_describe(&suspect->trait);

		markup_printf(out, "<span class=\"badge info\">%s</span> ", text);
	}
	array_foreach(evidence, suspect->evidence) {
		if (!evidence->clue)
			continue;
		cleanup_free char *text = evidence_describe(evidence);

		markup_printf(out, "<span class=\"badge%s\" title=\"%s\">%s</span> ",
			      evidence->exact ? " info" : "", text,
			      evidence->exact ? text : clue_kind_name(evidence->clue->kind));
	}
	if (suspect->test_code)
		buf_add_str(out, "<span class=\"badge\">test code</span>");
}

static void add_row(const struct section *section, const struct suspect *suspect, bool is_function,
		    bool folded)
{
	struct place place = localization_place(section->localization, suspect->line);
	cleanup_free char *rank = suspect_rank_text(suspect);
	cleanup_free char *file = cause_short_path(section->cause, place.file);
	cleanup_free char *text =
		text_clipped((is_function ? place.function : place.source) ?: "", 90);
	const struct counts *counts = &suspect->counts;

	section->listed[suspect->line] = true;
	markup_printf(section->out,
		      "<tr%s><td class=\"number\">%s</td><td class=\"score bad\">"
		      "<span class=\"meter\" style=\"--value: %.3f\"></span> %.3f</td>",
		      folded ? " data-folded" : "", rank,
		      suspect->score / section->cause->ranking.lines.items[0].score,
		      suspect->score);
	markup_printf(section->out,
		      "<td class=\"number\">%zu</td><td class=\"number muted\">%zu</td>"
		      "<td class=\"number\">%zu</td><td class=\"number muted\">%zu</td>",
		      counts->failed_executed, counts->failed_missed, counts->passed_executed,
		      counts->passed_missed);
	markup_printf(section->out,
		      "<td class=\"mono\"><a href=\"#c%zu-%zu\">%s:%zu</a></td>"
		      "<td class=\"what\"><code>%s</code> ",
		      section->number, (size_t)suspect->line, file, place.line, text);
	add_evidence(section->out, suspect);
	buf_add_str(section->out, "</td></tr>\n");
}

static void add_table(const struct section *section, const struct suspects *suspects,
		      bool of_functions)
{
	size_t shown = MIN_OF(suspects->count, section->localization->options.top);

	if (shown == 0)
		return;
	markup_printf(
		section->out,
		"<h3>%s <span class=\"muted\">%zu of %zu</span></h3>\n"
		"<div class=\"card suspects\"><table>\n<thead><tr><th class=\"number\">rank</th>"
		"<th>score</th><th class=\"number\">failed, ran it</th>"
		"<th class=\"number\">failed, did not</th><th class=\"number\">passed, ran it</th>"
		"<th class=\"number\">passed, did not</th><th>%s</th><th>%s</th></tr></thead>\n",
		of_functions ? "Functions" : "Lines", shown, suspects->count,
		of_functions ? "best line" : "line", of_functions ? "function" : "source");
	for (size_t i = 0; i < shown; i++)
		add_row(section, &suspects->items[i], of_functions,
			i >= (of_functions ? OPEN_ROWS / 2 : OPEN_ROWS));
	buf_add_str(section->out,
		    "</table>\n<button class=\"unfold\" type=\"button\">Show all</button>"
		    "</div>\n");
}

static void add_source_line(const struct section *section, uint32_t line, size_t number,
			    const char *text)
{
	const struct suspect *suspect = line == NO_ID ? NULL : section->by_line[line];
	struct buf *out = section->out;

	if (suspect) {
		cleanup_free char *rank = suspect_rank_text(suspect);

		markup_printf(
			out,
			"<tr id=\"c%zu-%zu\" class=\"ran\" style=\"--heat: %.2f\" title=\"rank %s: "
			"%zu failing and %zu passing runs executed it\"><td>%zu</td><td>%.2f</td>",
			section->number, (size_t)line, heat(section, suspect), rank,
			suspect->counts.failed_executed, suspect->counts.passed_executed, number,
			suspect->score);
	} else {
		markup_printf(out, "<tr%s><td>%zu</td><td></td>",
			      line == NO_ID ? "" : " data-cleared", number);
	}
	buf_add_str(out, "<td>");
	markup_add_bytes(out, text, strnlen(text, SHOWN_LINE_BYTES));
	buf_add_str(out, strlen(text) > SHOWN_LINE_BYTES ? "…</td></tr>\n" : "</td></tr>\n");
}

static bool is_near_listed(const struct section *section, uint32_t file, size_t number)
{
	for (size_t at = number - MIN_OF(number, CONTEXT_LINES); at <= number + CONTEXT_LINES;
	     at++) {
		uint32_t line = catalog_find_line(&section->localization->catalog, file, at);

		if (line != NO_ID && section->listed[line])
			return true;
	}
	return false;
}

static void add_source(const struct section *section, uint32_t file, bool open)
{
	const struct catalog *catalog = &section->localization->catalog;
	const char *path = catalog->files.items[file].path;
	const struct source *source = sources_find(&section->localization->sources, path);
	cleanup_free char *name = cause_short_path(section->cause, path);
	bool in_gap = false;

	markup_printf(section->out,
		      "<details class=\"card source\"%s><summary class=\"mono\">%s%s</summary>"
		      "<div><table>\n",
		      open ? " open" : "", name, source->count ? "" : " (cannot be read)");
	for (size_t number = 1; number <= source->count; number++) {
		bool shown =
			source->count <= WHOLE_FILE_LINES || is_near_listed(section, file, number);

		if (shown)
			add_source_line(section, catalog_find_line(catalog, file, number), number,
					source->items[number - 1]);
		else if (!in_gap)
			buf_add_str(section->out,
				    "<tr class=\"gap\"><td>⋯</td><td></td><td></td></tr>\n");
		in_gap = !shown;
	}
	buf_add_str(section->out, "</table></div></details>\n");
}

/* Each file that a table points into, in the order of its best line. */
static void add_sources(const struct section *section)
{
	const struct catalog *catalog = &section->localization->catalog;
	const struct suspects *lines = &section->cause->ranking.lines;
	cleanup_free bool *added = xcalloc(catalog->files.count + 1, sizeof(*added));

	buf_add_str(section->out,
		    "<h3>Source <span class=\"muted legend\">less <i></i> more suspicious; "
		    "no failing run executed the faded lines</span></h3>\n");
	vec_foreach(suspect, lines) {
		uint32_t file = catalog->lines.items[suspect->line].file;

		if (section->listed[suspect->line] && !added[file]) {
			added[file] = true;
			add_source(section, file, suspect == lines->items);
		}
	}
}

static void add_runs(const struct section *section)
{
	const struct strv *runs = &section->cause->runs;

	markup_printf(section->out,
		      "<details class=\"card runs\"><summary>%zu failing run%s</summary>",
		      runs->count, plural(runs->count));
	for (size_t i = 0; i < runs->count && i < SHOWN_RUN_LIMIT; i++)
		markup_printf(section->out, "<p class=\"mono\">%s</p>\n", runs->items[i]);
	if (runs->count > SHOWN_RUN_LIMIT)
		markup_printf(section->out, "<p>and %zu more</p>", runs->count - SHOWN_RUN_LIMIT);
	buf_add_str(section->out, "</details>\n");
}

static void add_cause(const struct localization *localization, size_t index, struct buf *out)
{
	const struct cause *cause = &localization->causes.items[index];
	size_t line_count = localization->catalog.lines.count + 1;
	cleanup_free const struct suspect **by_line = xcalloc(line_count, sizeof(*by_line));
	cleanup_free bool *listed = xcalloc(line_count, sizeof(*listed));
	cleanup_free char *basis = cause_describe_basis(localization, cause);
	struct section section = { out, localization, cause, index + 1, by_line, listed };

	vec_foreach(suspect, &cause->ranking.lines)
		by_line[suspect->line] = suspect;
	markup_printf(out, "<section id=\"c%zu\">\n<h2>%s</h2>\n<p class=\"muted\">%s</p>\n",
		      section.number, cause->title, basis);
	add_chain(&section);
	add_table(&section, &cause->ranking.lines, false);
	add_table(&section, &cause->ranking.functions, true);
	add_sources(&section);
	add_runs(&section);
	buf_add_str(out, "</section>\n");
}

static void add_overview(const struct localization *localization, struct buf *out)
{
	const struct cause *causes = localization->causes.items;
	size_t count = localization->causes.count;

	strv_foreach(warning, &localization->warnings)
		markup_printf(out, "<p><span class=\"badge warn\">warning</span> %s</p>\n",
			      warning);
	if (count < 2)
		return;
	buf_add_str(out, "<nav class=\"card\">\n");
	for (size_t i = 0; i < count && i < SHOWN_CAUSE_LIMIT; i++)
		markup_printf(
			out,
			"<p><span class=\"badge bad\">%zu run%s</span> <a href=\"#c%zu\">%s</a></p>\n",
			causes[i].runs.count, plural(causes[i].runs.count), i + 1, causes[i].title);
	if (count > SHOWN_CAUSE_LIMIT)
		markup_printf(out, "<p class=\"muted\">and %zu more, which --json lists</p>\n",
			      count - SHOWN_CAUSE_LIMIT);
	buf_add_str(out, "</nav>\n");
}

static void add_left_out(const struct localization *localization, struct buf *out)
{
	size_t count = localization->left_out.count;

	if (count == 0)
		return;
	markup_printf(out, "<details class=\"card runs\"><summary>%zu run%s left out</summary>\n",
		      count, plural(count));
	vec_foreach(omission, &localization->left_out)
		markup_printf(out, "<p><code>%s</code> <span class=\"muted\">%s</span></p>\n",
			      omission->run, omission->reason);
	buf_add_str(out, "</details>\n");
}

void localization_to_html(const struct localization *localization, struct buf *out)
{
	size_t causes = localization->causes.count;
	cleanup_free char *subtitle =
		causes == 1 ? NULL : xasprintf("%zu causes, each ranked by itself", causes);
	struct html_page page = {
		.command = "localize",
		.title = "Where the fault most likely is",
		.subtitle = subtitle,
		.style = localization_style,
		.script = localization_script,
	};

	html_begin(out, &page);
	add_overview(localization, out);
	for (size_t i = 0; i < causes && i < SHOWN_CAUSE_LIMIT; i++)
		add_cause(localization, i, out);
	add_left_out(localization, out);
	html_end(out, &page);
}
