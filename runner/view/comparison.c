#include "runner/view/comparison.h"

#include <inttypes.h>

#include "analyze/logs/finding/frames.h"
#include "base/path.h"
#include "base/text.h"
#include "runner/cli/terminal.h"
#include "runner/view/finding.h"

#define LABEL_WIDTH 10
#define CELL_LINES 3
#define FRAMES_SHOWN 3
#define INJECTIONS_SHOWN 4
#define DIFFERENCES_SHOWN 12

/* Takes up to `width` characters off the front of printable text, at a space if there is one. */
static char *take_line(const char **text, size_t width, bool is_last)
{
	const char *start = *text, *end = start, *space = NULL;

	if (is_last || text_width(start) <= width) {
		*text += strlen(start);
		return text_clipped(start, width);
	}
	for (size_t i = 0; i < width; i++) {
		end += utf8_char_length(end, strlen(end));
		space = *end == ' ' && i > width / 2 ? end : space;
	}
	*text = space ? space + 1 : end;
	return xstrndup(start, (size_t)((space ?: end) - start));
}

static void show_cells(const char *label, const char *a, const char *b, enum style style)
{
	size_t width = (MAX_OF(terminal_width(), 60) - LABEL_WIDTH - 4) / 2;
	cleanup_free char *printable_a = text_printable(a ?: "-");
	cleanup_free char *printable_b = text_printable(b ?: "-");
	const char *rest_a = printable_a, *rest_b = printable_b;

	for (int i = 1; (a || b) && (*rest_a || *rest_b); i++, label = "") {
		cleanup_free char *left = take_line(&rest_a, width, i == CELL_LINES);
		cleanup_free char *right = take_line(&rest_b, width, i == CELL_LINES);

		say(STYLE_DIM, "  %-*s", LABEL_WIDTH, label);
		say(style, "%s%*s%s\n", left, *right ? (int)(width + 2 - text_width(left)) : 0, "",
		    right);
	}
}

/* Frees both texts. */
static void show_row(const char *label, char *a, char *b)
{
	show_cells(label, a, b, str_equal(a, b) ? STYLE_PLAIN : STYLE_NOTICE);
	free(a);
	free(b);
}

static char *describe_ending(const struct analysis *analysis)
{
	return analysis->outcome.ending == ENDING_UNKNOWN ? NULL
							  : outcome_describe(&analysis->outcome);
}

static char *describe_failure(const struct analysis *analysis, const struct finding *finding)
{
	return xstrdup(finding && finding != analysis->primary ? finding->title : analysis->title);
}

static char *describe_message(const struct finding *finding)
{
	const char *text = finding && finding->check ? finding->message ?: finding->check : NULL;

	return text && !strstr(finding->title, text) ? str_substitute(text, "\n", " ") : NULL;
}

static char *describe_frame(const struct finding *finding, size_t stack_index, size_t depth)
{
	if (!finding || (!finding->stacks.count && depth))
		return NULL;
	if (stack_index >= finding->stacks.count)
		return finding->file && !stack_index
			       ? format_place(path_basename(finding->file), finding->line)
			       : NULL;
	vec_foreach(frame, &finding->stacks.items[stack_index]) {
		cleanup_free char *name = NULL;
		cleanup_free char *place = NULL;

		if (!frame_is_user(frame) || depth-- > 0)
			continue;
		name = frame_name(frame);
		if (frame->file)
			place = format_place(path_basename(frame->file), frame->line);
		else if (frame->symbol_size)
			return xasprintf("%s+0x%" PRIx64, name, frame->symbol_offset);
		return place ? xasprintf("%s  %s", name, place) : take_ptr(name);
	}
	return NULL;
}

static const struct stack *identifying_stack(const struct finding *finding, size_t index)
{
	return finding && index < finding->stacks.count && finding->stacks.items[index].identifies
		       ? &finding->stacks.items[index]
		       : NULL;
}

static void show_stacks(const struct finding *a, const struct finding *b)
{
	for (size_t depth = 0; depth < FRAMES_SHOWN; depth++)
		show_row(depth ? "" : "at", describe_frame(a, 0, depth),
			 describe_frame(b, 0, depth));
	for (size_t index = 1; index < 4; index++) {
		const struct stack *stack =
			identifying_stack(a, index) ?: identifying_stack(b, index);
		cleanup_free char *role = stack ? text_clipped(stack->role, LABEL_WIDTH - 1) : NULL;

		if (stack)
			show_row(role, describe_frame(a, index, 0), describe_frame(b, index, 0));
	}
}

static char *describe_injection(const json_t *injections, size_t index)
{
	const json_t *injection = json_array_get(injections, index);
	int64_t count = json_get_integer(injection, "count");
	const char *title = json_get_string(injection, "title");

	if (!injection)
		return index ? NULL : xstrdup("none");
	if (index + 1 == INJECTIONS_SHOWN && json_array_size(injections) > INJECTIONS_SHOWN)
		return xasprintf("… %zu more", json_array_size(injections) - index);
	return count > 1 ? xasprintf("%s ×%" PRId64, title, count) : xstrdup(title);
}

static void show_injections(const char *name_b, const struct comparison *comparison)
{
	const json_t *a = json_object_get(comparison->injections, "a");
	const json_t *b = json_object_get(comparison->injections, "b");

	for (size_t i = 0; i < INJECTIONS_SHOWN; i++)
		show_row(i ? "" : "injected", describe_injection(a, i), describe_injection(b, i));
	if (comparison->injection_missed && !json_array_size(b))
		say(STYLE_NOTICE, "  %*sthe fault did not fire in %s\n", LABEL_WIDTH, "", name_b);
	else if (comparison->injections_differ)
		say(STYLE_NOTICE, "  %*sthe injection sites differ\n", LABEL_WIDTH, "");
}

static char *describe_infrastructure(const struct analysis *analysis)
{
	return analysis->infrastructure ? xstrdup(analysis->infrastructure->title) : NULL;
}

/* The end of a path tells two runs apart better than its beginning. */
static const char *shortened(const char *name)
{
	return text_width(name) > terminal_width() / 2 - LABEL_WIDTH && strchr(name + 1, '/')
		       ? shortened(strchr(name + 1, '/') + 1)
		       : name;
}

/* Of a run with several failures, what became of each. */
static void show_fates(const struct fates *fates)
{
	if (fates->count < 2)
		return;
	say(STYLE_PLAIN, "\n");
	for (size_t i = 0; i < MIN_OF(fates->count, DIFFERENCES_SHOWN); i++) {
		const struct failure_fate *item = &fates->items[i];
		cleanup_free char *title =
			text_clipped(item->finding->title, terminal_width() - 14);

		say(item->fate == FATE_SAME ? STYLE_DIM : STYLE_NOTICE, "  %-12s",
		    fate_name(item->fate));
		say(STYLE_PLAIN, "%s\n", title);
	}
	if (fates->count > DIFFERENCES_SHOWN)
		say(STYLE_DIM, "  … %zu more; --json lists them\n",
		    fates->count - DIFFERENCES_SHOWN);
}

void view_failures(const char *name_a, const struct analysis *a, const char *name_b,
		   const struct analysis *b, const struct comparison *comparison)
{
	const struct finding *finding_a = comparison->finding_a, *finding_b = comparison->finding_b;

	say(STYLE_PLAIN, "\n");
	show_cells("", shortened(name_a), shortened(name_b), STYLE_BOLD);
	show_row("ended", describe_ending(a), describe_ending(b));
	show_row(a->failed && b->failed ? "failure" : "result", describe_failure(a, finding_a),
		 describe_failure(b, finding_b));
	show_row("message", describe_message(finding_a), describe_message(finding_b));
	show_stacks(finding_a, finding_b);
	show_row("machine", describe_infrastructure(a), describe_infrastructure(b));
	if (comparison->injections)
		show_injections(name_b, comparison);
	show_fates(&comparison->fates);
}

void view_comparison(const char *name_a, const struct analysis *a, const char *name_b,
		     const struct analysis *b, const struct comparison *comparison)
{
	view_failures(name_a, a, name_b, b, comparison);
	view_console_diff(name_a, name_b, &comparison->diff);
}

static char *describe_setting(const struct difference *difference, const char *value)
{
	if (str_equal(difference->name, "sha256"))
		return xasprintf("sha256=%.16s", value);
	if (!value)
		return NULL;
	if (str_equal(difference->what, difference->name) || str_equal(difference->what, "arg"))
		return shell_quote(value);
	return xasprintf("%s=%s", difference->name, value);
}

void view_differences(const struct differences *differences)
{
	if (differences->count)
		say(STYLE_PLAIN, "\n");
	for (size_t i = 0; i < MIN_OF(differences->count, DIFFERENCES_SHOWN); i++) {
		const struct difference *difference = &differences->items[i];
		cleanup_free char *label = text_clipped(difference->what, LABEL_WIDTH - 1);

		show_row(label, describe_setting(difference, difference->a),
			 describe_setting(difference, difference->b));
	}
	if (differences->count > DIFFERENCES_SHOWN)
		say(STYLE_DIM, "  … %zu more; --json lists them\n",
		    differences->count - DIFFERENCES_SHOWN);
}
