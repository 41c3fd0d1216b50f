#include "runner/view/brief_finding.h"

#include <inttypes.h>

#include "analyze/logs/finding/frames.h"
#include "analyze/logs/symbols/excerpt.h"
#include "analyze/reports/markup/markup.h"
#include "base/text.h"

#define MESSAGE_LINES 12
#define SHOWN_STACKS 4
#define SHOWN_FRAMES 12
/* Of the runtime's frames above the user's, the last are worth seeing: they name the call. */
#define SHOWN_RUNTIME_FRAMES 2
#define SOURCE_CONTEXT 3

void brief_add_code(struct buf *out, const char *text)
{
	cleanup_free char *clipped = text_clipped(text, BRIEF_WIDTH);

	markdown_add_code(out, clipped);
}

void brief_add_item(struct buf *out, const char *label, const char *text)
{
	if (!text)
		return;
	buf_printf(out, "- %s: ", label);
	brief_add_code(out, text);
	buf_add_char(out, '\n');
}

void brief_add_line(struct buf *block, const char *text)
{
	cleanup_free char *spaced = str_substitute(text, "\t", "    ");
	cleanup_free char *clipped = text_clipped(spaced, BRIEF_WIDTH);

	buf_printf(block, "%s\n", clipped);
}

static void add_block(struct buf *out, const struct buf *block)
{
	buf_add_char(out, '\n');
	markdown_add_block(out, buf_str(block));
}

static void add_message(struct buf *out, const char *message)
{
	cleanup_strv struct strv lines = { 0 };
	cleanup_buf struct buf block = { 0 };

	strv_split(&lines, message, "\n");
	for (size_t i = 0; i < MIN_OF(lines.count, MESSAGE_LINES); i++)
		brief_add_line(&block, lines.items[i]);
	if (lines.count > MESSAGE_LINES)
		buf_printf(&block, "… %zu more lines\n", lines.count - MESSAGE_LINES);
	if (block.length)
		add_block(out, &block);
}

static void add_frame(struct buf *block, const struct frame *frame, bool guilty)
{
	cleanup_free char *whole_name = frame_name(frame);
	/* A long template must not push the line out of sight. */
	cleanup_free char *name = text_clipped(whole_name, BRIEF_WIDTH / 2);
	cleanup_free char *place = format_place(frame->file, frame->line);
	cleanup_buf struct buf line = { 0 };

	buf_printf(&line, "%s%s", guilty ? "> " : "  ", name);
	if (!place && frame->symbol_size)
		buf_printf(&line, "+0x%" PRIx64 "/0x%" PRIx64, frame->symbol_offset,
			   frame->symbol_size);
	if (place)
		buf_printf(&line, "  %s", place);
	else if (frame->module && frame->function)
		buf_printf(&line, "  [%s]", frame->module);
	if (frame->inlined)
		buf_add_str(&line, " (inlined)");
	brief_add_line(block, line.data);
}

static void add_source(struct buf *out, const struct frame *frame, const struct record *record)
{
	cleanup_strv struct strv lines = { 0 };
	cleanup_buf struct buf block = { 0 };
	long number = excerpt_read(record, frame, SOURCE_CONTEXT, &lines);

	if (!number)
		return;
	strv_foreach(text, &lines) {
		cleanup_free char *line =
			xasprintf("%c %5ld |%s%s", number == frame->line ? '>' : ' ', number,
				  *text ? " " : "", text);

		brief_add_line(&block, line);
		number++;
	}
	add_block(out, &block);
}

static void add_stack(struct buf *out, const struct stack *stack, const struct record *record)
{
	const struct frame *guilty = stack_user_frame(stack);
	size_t start = guilty ? (size_t)(guilty - stack->items) : 0;
	cleanup_buf struct buf block = { 0 };

	while (start && stack->items[start - 1].aside)
		start--;
	start -= MIN_OF(start, SHOWN_RUNTIME_FRAMES);

	size_t end = MIN_OF(stack->count, start + SHOWN_FRAMES);
	size_t deeper = stack->count - end + stack->dropped;

	if (start)
		buf_printf(&block, "  … %zu frame%s of the runtime\n", start, plural(start));
	for (size_t i = start; i < end; i++)
		add_frame(&block, &stack->items[i], guilty && &stack->items[i] == guilty);
	if (deeper)
		buf_printf(&block, "  … %zu more frame%s\n", deeper, plural(deeper));
	buf_add_str(out, "\nStack: ");
	brief_add_code(out, stack->heading ?: stack->role);
	buf_add_char(out, '\n');
	add_block(out, &block);
	if (guilty)
		add_source(out, guilty, record);
}

static void add_log_place(struct buf *out, const struct finding *finding)
{
	buf_printf(out, "line %" PRIu64 " of ", finding->first_line);
	brief_add_code(out, finding->log ?: RECORD_LOG);
	if (finding->count > 1)
		buf_printf(out, ", %" PRIu64 " times", finding->count);
}

void brief_add_finding_line(struct buf *out, const struct finding *finding)
{
	cleanup_free char *place = format_place(finding->file, finding->line);

	markdown_printf(out, "- %s: ", finding->kind);
	brief_add_code(out, finding->title);
	if (place) {
		buf_add_str(out, " at ");
		brief_add_code(out, place);
	}
	buf_add_str(out, " (");
	add_log_place(out, finding);
	buf_add_str(out, ")\n");
}

void brief_add_finding(struct buf *out, const struct finding *finding, const struct record *record)
{
	size_t shown = 0, total = 0;

	brief_add_finding_line(out, finding);
	brief_add_item(out, "Damaged report", finding->damage);
	if (finding->message && !str_equal(finding->kind, KIND_INJECTION))
		add_message(out, finding->message);
	vec_foreach(stack, &finding->stacks) {
		total += stack->count > 0;
		if (stack->count && shown < SHOWN_STACKS) {
			add_stack(out, stack, record);
			shown++;
		}
	}
	if (total > shown)
		buf_printf(out, "\n%zu more stack%s left out.\n", total - shown,
			   total - shown == 1 ? " is" : "s are");
	if (!total)
		add_source(out, &(struct frame){ .file = finding->file, .line = finding->line },
			   record);
}
