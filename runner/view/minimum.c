#include "runner/view/minimum.h"

#include "base/path.h"
#include "base/text.h"
#include "replay/experiments/minimize/pieces.h"
#include "runner/cli/terminal.h"
#include "runner/view/experiment.h"

#define MOST_LINES_SHOWN 10
#define INDENT 17

static void view_lines(const struct buf *contents)
{
	const char *at = buf_str(contents);

	while (*at) {
		size_t length = strcspn(at, "\n");
		cleanup_free char *line = xstrndup(at, length - (length && at[length - 1] == '\r'));
		cleanup_free char *shown = text_clipped(line, terminal_width() - INDENT);

		say(STYLE_DIM, "%*s", INDENT, "| ");
		say(STYLE_PLAIN, "%s\n", shown);
		at += length + (at[length] == '\n');
	}
}

static void view_input(const struct record *record, const struct sample *input)
{
	size_t lines = pieces_count(&input->contents, PIECE_LINE);
	cleanup_free char *before = format_size(input->bytes_before);
	cleanup_free char *after = format_size(input->contents.length);
	const char *name = input->path ? path_under(input->path, record->cwd) ?: input->path
				       : "standard input";

	say_field("input", "%s: %zu of %zu line%s, %s of %s", name, lines, input->lines_before,
		  plural(input->lines_before), after, before);
	if (lines <= MOST_LINES_SHOWN && pieces_finest(&input->contents) == PIECE_CHARACTER)
		view_lines(&input->contents);
}

static void view_cases(const struct experiment *experiment, const struct minimum *minimum)
{
	cleanup_free char *names = strv_join(&minimum->cases, ", ");
	cleanup_free char *clipped = text_clipped(names, 2 * terminal_width());

	if (minimum->cases_before == 0)
		return;
	say_field("test cases", "%zu of %zu%s%s", minimum->cases.count, minimum->cases_before,
		  *names ? ": " : "", clipped);
	if (minimum->cases.count == 2 && !experiment->cut_short)
		say_field("", "it fails only when both run");
}

static void view_parts(const struct experiment *experiment, const struct minimum *minimum)
{
	cleanup_free char *decisive = shell_join(&minimum->passes_without);
	cleanup_free char *command = shell_join(&minimum->command);
	cleanup_free char *names = strv_join(&minimum->variables, " ");
	cleanup_free char *dir = path_for_display(minimum->dir);

	view_experiment_failure(experiment);
	say_field("command", "%s", command);
	view_cases(experiment, minimum);
	say_field("arguments", "%zu of %zu", minimum->argv.count - 1, minimum->arguments_before);
	if (*decisive)
		say_field("passes", "without %s%s",
			  minimum->passes_without.count > 1 ? "any one of " : "", decisive);
	say_field("variables", "%zu of %zu%s%s", minimum->variables.count,
		  minimum->variables_before, *names ? ": " : "", names);
	vec_foreach(input, &minimum->inputs)
		view_input(&experiment->loaded->record, input);
	say_field("record", "%s", dir);
}

void view_minimum(const struct experiment *experiment, const struct minimum *minimum)
{
	cleanup_free char *confirmation = tally_describe(&minimum->confirmation);

	if (!minimum->dir) {
		view_experiment_standing(experiment);
	} else {
		say(STYLE_GOOD, experiment->cut_short ? "partly minimized" : "minimized");
		say(STYLE_PLAIN, ": it still fails in the same way (%s)\n",
		    tally_total(&minimum->confirmation) > 0 ? confirmation : "seen once");
		view_parts(experiment, minimum);
	}
	view_experiment_notes(experiment);
}

static json_t *counts_to_json(size_t before, size_t after)
{
	return json_pack("{s:I, s:I}", "before", (json_int_t)before, "after", (json_int_t)after);
}

static json_t *input_to_json(const struct sample *input)
{
	size_t lines = pieces_count(&input->contents, PIECE_LINE);

	return json_pack("{s:o, s:o, s:o}", "path", json_text(input->path ?: "-"), "lines",
			 counts_to_json(input->lines_before, lines), "bytes",
			 counts_to_json(input->bytes_before, input->contents.length));
}

json_t *minimum_to_json(const struct experiment *experiment, const struct minimum *minimum)
{
	json_t *json = experiment_to_json(experiment, "minimized");

	json_set(json, "record", json_text(minimum->dir));
	if (!minimum->dir)
		return json;
	json_t *files = json_array();

	vec_foreach(input, &minimum->inputs)
		json_append(files, input_to_json(input));
	json_set(json, "confirmation", tally_to_json(&minimum->confirmation));
	json_set(json, "passes_without", json_texts(&minimum->passes_without));
	json_set(json, "argv", json_texts(&minimum->command));
	json_set(json, "cases", json_texts(&minimum->cases));
	json_set(json, "env", json_texts(&minimum->variables));
	json_set(json, "arguments",
		 counts_to_json(minimum->arguments_before, minimum->argv.count - 1));
	json_set(json, "variables",
		 counts_to_json(minimum->variables_before, minimum->variables.count));
	json_set(json, "files", files);
	return json;
}
