#include "runner/view/finding.h"

#include <inttypes.h>

#include "analyze/logs/finding/frames.h"
#include "base/path.h"
#include "base/text.h"
#include "runner/cli/terminal.h"

#define NAME_COLUMN_LIMIT 44

struct detail {
	size_t findings; /* shown in detail; the next `listed` get one line each */
	size_t listed;
	size_t stacks;
	size_t frames;
	size_t message_lines;
	bool all_frames; /* also those that are not the user's */
};

static const struct detail one_screen = { 3, 12, 3, 4, 5, false };
static const struct detail everything = { SIZE_MAX, 0, SIZE_MAX, SIZE_MAX, SIZE_MAX, true };

static char *frame_label(const struct frame *frame, const struct detail *detail)
{
	cleanup_free char *name = frame_name(frame);

	if (frame->symbol_size && !frame->line)
		str_replace(&name, xasprintf("%s+0x%" PRIx64, name, frame->symbol_offset));
	if (frame->unreliable)
		str_replace(&name, xasprintf("? %s", name));
	return text_clipped(name, detail->all_frames ? SIZE_MAX : terminal_width() * 2 / 3);
}

static bool is_shown(const struct stack *stack, const struct frame *frame,
		     const struct detail *detail)
{
	return detail->all_frames || frame_is_user(frame) || (frame->aside && !frame->library) ||
	       (!frame->unreliable && !stack_user_frame(stack));
}

static void show_frame(const struct frame *frame, size_t column, const struct detail *detail)
{
	cleanup_free char *label = frame_label(frame, detail);
	cleanup_free char *place = format_place(frame->file, frame->line);
	size_t width = text_width(label);

	if (!place && frame->function && frame->module)
		place = xasprintf("(%s)", path_basename(frame->module));
	say(frame_is_user(frame) ? STYLE_PLAIN : STYLE_DIM, "      %s", label);
	if (place)
		say(STYLE_DIM, "%*s  %s%s", (int)(column > width ? column - width : 0), "", place,
		    frame->inlined ? " (inlined)" : "");
	say(STYLE_PLAIN, "\n");
}

static void show_stack(const struct stack *stack, const struct detail *detail)
{
	cleanup_free char *heading =
		text_clipped(stack->heading ?: stack->role, terminal_width() - 4);
	size_t column = 0, shown = 0;

	vec_foreach(frame, stack) {
		cleanup_free char *label = frame_label(frame, detail);

		if (is_shown(stack, frame, detail) && shown++ < detail->frames)
			column = MAX_OF(column, MIN_OF(text_width(label), NAME_COLUMN_LIMIT));
	}
	say(STYLE_NOTICE, "    %s\n", heading);
	shown = 0;
	vec_foreach(frame, stack)
		if (is_shown(stack, frame, detail) && shown++ < detail->frames)
			show_frame(frame, column, detail);
	shown = (shown > detail->frames ? shown - detail->frames : 0) + stack->dropped;
	if (shown)
		say(STYLE_DIM, "      … %zu more\n", shown);
}

static bool is_shown_elsewhere(const struct finding *finding, const char *line)
{
	vec_foreach(stack, &finding->stacks)
		if (stack->count && str_equal(stack->heading, line))
			return true;
	return strstr(finding->title, line) && str_equal(finding->message, line);
}

static void show_message(const struct finding *finding, const struct detail *detail)
{
	cleanup_strv struct strv lines = { 0 };

	strv_split(&lines, finding->message ?: "", "\n");
	for (size_t i = 0; i < MIN_OF(lines.count, detail->message_lines); i++) {
		cleanup_free char *untabbed = str_substitute(lines.items[i], "\t", "    ");
		cleanup_free char *line = text_clipped(
			untabbed, detail->all_frames ? SIZE_MAX : 2 * terminal_width());

		if (!is_shown_elsewhere(finding, lines.items[i]))
			say(STYLE_PLAIN, "    %s\n", line);
	}
}

static void show_heading(const struct finding *finding)
{
	say(finding_fails(finding) ? STYLE_BAD : STYLE_NOTICE, "  %s", finding->title);
	if (finding->count > 1)
		say(STYLE_BOLD, "  ×%" PRIu64, finding->count);
	say(STYLE_DIM, "  [%s%s, %s%sline %" PRIu64 "]\n", finding->kind,
	    finding->infrastructure ? ", infrastructure" : "", finding->log ?: "",
	    finding->log ? " " : "", finding->first_line);
}

static void show_cause(const struct finding *finding)
{
	const json_t *fault = json_object_get(finding->details, "after_fault");
	const char *function = json_get_string(fault, "function");

	if (fault)
		say(STYLE_NOTICE, "    → after %s was injected%s%s (line %" PRId64 ", %s task)\n",
		    json_get_string(fault, "type") ?: "a fault", function ? " in " : "",
		    function ?: "", json_get_integer(fault, "log_line"),
		    json_get_bool(fault, "same_task") ? "the same" : "maybe another");
}

static void show_finding(const struct finding *finding, const struct detail *detail)
{
	cleanup_free char *place = format_place(finding->file, finding->line);
	const char *advice = json_get_string(finding->details, "advice");
	size_t stacks = 0;

	show_heading(finding);
	if (place && !(finding->stacks.count && stack_user_frame(finding->stacks.items)))
		say(STYLE_DIM, "    at %s\n", place);
	show_message(finding, detail);
	if (advice)
		say(STYLE_PLAIN, "    → %s\n", advice);
	show_cause(finding);
	if (finding->damage)
		say(STYLE_NOTICE, "    damaged report: %s\n", finding->damage);
	vec_foreach(stack, &finding->stacks)
		if (stack->count && stacks++ < detail->stacks)
			show_stack(stack, detail);
}

static void show_findings(const struct analysis *analysis, const struct detail *detail)
{
	size_t index = 0, left_out = 0;
	bool after_details = false;

	vec_foreach(finding, &analysis->findings) {
		bool in_detail = index++ < detail->findings || finding == analysis->primary;

		if (!in_detail && index > detail->findings + detail->listed) {
			left_out++;
			continue;
		}
		if (index > 1 && (in_detail || after_details))
			say(STYLE_PLAIN, "\n");
		if (in_detail)
			show_finding(finding, detail);
		else
			show_heading(finding);
		after_details = in_detail;
	}
	if (left_out)
		say(STYLE_DIM, "  … %zu more; `refail findings --all` shows them\n", left_out);
}

void view_findings(const struct analysis *analysis)
{
	show_findings(analysis, &one_screen);
}

void view_findings_in_full(const struct analysis *analysis)
{
	show_findings(analysis, &everything);
}
