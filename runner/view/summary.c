#include "runner/view/summary.h"

#include "analyze/reports/markup/markup.h"
#include "base/path.h"
#include "base/text.h"
#include "runner/cli/terminal.h"
#include "runner/view/brief.h"
#include "runner/view/brief_finding.h"

#define INDENT 15
#define WIDEST_LINE 300

static void view_row(const struct summary_row *row)
{
	for (size_t i = 0; i < row->lines.count; i++) {
		cleanup_free char *line = text_clipped(row->lines.items[i], WIDEST_LINE);

		say(STYLE_DIM, "  %-12s ", i == 0 ? row->label : "");
		say(row->is_skipped ? STYLE_DIM : STYLE_PLAIN, "%s\n", line);
	}
}

void view_summary(const struct loaded_record *loaded, const struct summary *summary)
{
	static const enum style styles[] = { [CONCLUSION_EXPLAINED] = STYLE_GOOD,
					     [CONCLUSION_REPRODUCED] = STYLE_GOOD,
					     [CONCLUSION_NOT_REPRODUCED] = STYLE_BAD,
					     [CONCLUSION_INCONCLUSIVE] = STYLE_NOTICE };
	cleanup_free char *headline = text_clipped(summary->headline, WIDEST_LINE);
	cleanup_free char *title = text_clipped(loaded->analysis.title, terminal_width() - INDENT);

	say(styles[summary->conclusion], "%s", conclusion_name(summary->conclusion));
	say(STYLE_BOLD, ": %s\n", headline);
	say_field("failure", "%s", title);
	vec_foreach(place, &summary->places)
		say_field("", "%s", place->text);
	say(STYLE_PLAIN, "\n");
	array_foreach(row, summary->rows)
		view_row(row);
	say(STYLE_PLAIN, "\n");
	say_field("debug", "%s", summary->debug_command);
}

json_t *summary_to_json(const struct investigation *investigation, const struct summary *summary)
{
	const char *verdict = json_get_string(step_result(investigation, STEP_REPLAY), "verdict");
	cleanup_free char *record = path_resolve(investigation->loaded->path);
	json_t *steps = json_object();
	json_t *json = json_object();

	for (enum step_kind kind = 0; kind < STEP_COUNT; kind++) {
		const struct step_outcome *step = &investigation->steps[kind];

		json_set(steps, step_name(kind),
			 step->skipped ? json_pack("{s:o}", "skipped", json_text(step->skipped))
				       : json_incref(step->result));
	}
	json_set(json, "verdict", json_string(verdict ?: verdict_name(VERDICT_INCONCLUSIVE)));
	json_set(json, "record", json_text(record));
	json_set(json, "title", json_text(investigation->loaded->analysis.title));
	json_set(json, "cause",
		 json_text(summary->conclusion == CONCLUSION_EXPLAINED ? summary->headline : NULL));
	json_set(json, "debug", json_text(summary->debug_command));
	json_set(json, "steps", steps);
	return json;
}

static void add_brief_row(struct buf *out, const struct summary_row *row)
{
	buf_printf(out, "- %c%s:", row->label[0] - 'a' + 'A', row->label + 1);
	strv_foreach(line, &row->lines) {
		buf_add_str(out, row->lines.count > 1 ? "\n  - " : " ");
		brief_add_code(out, line);
	}
	buf_add_char(out, '\n');
}

char *summary_to_brief(const struct loaded_record *loaded, const struct summary *summary)
{
	cleanup_free char *brief = brief_compose(loaded);
	const char *sections = strstr(brief, "\n## ") ?: brief + strlen(brief);
	struct buf out = { 0 };

	buf_add(&out, brief, (size_t)(sections - brief));
	buf_printf(&out, "\n## Investigation\n\n**%s**: ", conclusion_name(summary->conclusion));
	brief_add_code(&out, summary->headline);
	buf_add_str(&out, "\n\n");
	array_foreach(row, summary->rows)
		add_brief_row(&out, row);
	buf_add_str(&out, "\nTo debug it:\n\n");
	markdown_add_block(&out, summary->debug_command);
	buf_add_str(&out, sections);
	return buf_take(&out);
}
