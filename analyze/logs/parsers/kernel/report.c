#include "analyze/logs/parsers/kernel/report.h"

#include <inttypes.h>

#include "analyze/logs/finding/frames.h"
#include "analyze/logs/parsers/kernel/fault.h"
#include "analyze/logs/parsers/kernel/guilt.h"
#include "base/text.h"

/* The lines that stand above a report's further stacks. */
static const struct heading {
	const char *kind;
	const char *start;
	const char *part; /* somewhere in the line, or NULL */
	const char *role;
	bool identifies;
} headings[] = {
	{ "kasan", "Allocated by task", NULL, "allocated", false },
	{ "kasan", "Freed by task", NULL, "freed", true },
	{ "kasan", "Allocated:", NULL, "allocated", false },
	{ "kasan", "Freed:", NULL, "freed", true },
	{ "kasan", "", " potentially related work creation:", "work", false },
	{ "kasan", "page last allocated via", NULL, "page-allocated", false },
	{ "kasan", "page last free", NULL, "page-freed", false },
	{ "kfence", "", "allocated by task ", "allocated", false },
	{ "kfence", "freed by task", NULL, "freed", true },
	{ "kfence", "rcu freeing by task", NULL, "freed", true },
	{ "kmsan", "Uninit was stored to memory at:", NULL, "stored", false },
	{ "kmsan", "Uninit was created at:", NULL, "origin", true },
	{ "kmsan", "Local variable ", " created at:", "origin", true },
	{ "kmsan", "Variable was created at:", NULL, "origin", true },
	{ "kcsan", "", " bytes by ", "other", true },
	{ "lockdep", "-> #", NULL, "dependency", false },
	{ "lockdep", "{", "} state was registered at:", "registered", false },
	{ "lockdep", "... which became ", " at:", "registered", false },
	{ "rcu-stall", "", " kthread starved for ", "starved", false },
};

/* Lines that explain a report, wherever in it they stand. */
static const char *const explanations[] = {
	"The buggy address belongs to the object",
	"which belongs to the cache",
	"The buggy address is located",
	"KASAN: ",
	"#PF: supervisor",
	"value changed: ",
	"Bytes ",
	"Byte ",
	"kfence-#",
	"Workqueue: ",
};

/* A stack that ends in one of these is whole, though nothing may follow it. */
static const char *const stack_bottoms[] = {
	"entry_SYSCALL", "entry_SYSENTER",   "ret_from_",	"ret_fast_syscall", "el0t_",
	"el0_sync",	 "handle_exception", "secondary_start", "common_startup",   "system_call",
};

static struct stack *current_stack(const struct report *report)
{
	return &report->finding.stacks.items[report->current];
}

static bool same_place(const struct frame *a, const struct frame *b)
{
	return str_equal(a->symbol, b->symbol) && a->symbol_offset == b->symbol_offset;
}

static void begin_main_stack(struct report *report)
{
	report->current = 0;
	report->in_stack = report->has_trace = true;
	report->bracketed = false;
	report->described = 0;
}

/* Most reports have nothing of use after their main stack. */
static bool end_stack(struct report *report)
{
	report->in_stack = report->bracketed = false;
	return report->current == 0 && !(report->traits & TRAIT_RULED);
}

static const struct heading *find_heading(const struct report *report, const char *text)
{
	array_foreach(heading, headings)
		if (report_is(report, heading->kind) && str_starts(text, heading->start) &&
		    (!heading->part || strstr(text, heading->part)))
			return heading;
	return NULL;
}

static void begin_headed_stack(struct report *report, const struct heading *heading,
			       const char *text)
{
	/* Both sides of a race have a heading. */
	if (report_is(report, "kcsan") && !report->has_trace) {
		begin_main_stack(report);
	} else {
		finding_add_stack(&report->finding, heading->role, heading->identifies);
		report->current = report->finding.stacks.count - 1;
		report->in_stack = true;
		report->bracketed = false;
		report->described = 0;
	}
	current_stack(report)->heading = xstrdup(text);
}

static bool explains(const char *text)
{
	array_foreach(explanation, explanations)
		if (**explanation == *text && str_starts(text, *explanation))
			return true;
	return strstr(text, "-byte region ["); /* the second half of "is located" */
}

/* A line that is only copied stays free for other parsers: it may be another program's. */
static enum report_step feed_text(struct report *report, const char *text)
{
	const struct heading *heading = find_heading(report, text);

	if (heading) {
		begin_headed_stack(report, heading, text);
		return REPORT_TOOK;
	}
	if (report_is(report, KIND_INJECTION))
		return fault_read_name(report, text) ? REPORT_TOOK : REPORT_PASSED;
	if (explains(text)) {
		finding_add_message(&report->finding, text);
		return REPORT_TOOK;
	}
	if (report->described && text[strspn(text, "-")] && !strstr(text, " [inline]")) {
		report->described--;
		finding_add_message(&report->finding, text);
	}
	return REPORT_PASSED;
}

static enum report_step feed_task(struct report *report, const char *text)
{
	if (report->in_stack && !report->bracketed && end_stack(report))
		return REPORT_OVER;
	if (report->has_task || report->in_stack)
		return REPORT_PASSED;
	dump_task_read(text, &report->finding);
	report->has_task = true;
	report->described = 0;
	return REPORT_TOOK;
}

/* Registers come before the trace, or inside it where an exception or interrupt was taken. */
static enum report_step feed_pc(struct report *report, struct frame *frame)
{
	struct stack *stack = report->in_stack ? current_stack(report) : report_main_stack(report);
	const struct frame *last = stack->count ? &stack->items[stack->count - 1] : NULL;

	if (!report->in_stack && (report->has_trace || !(report->traits & TRAIT_PC)))
		return REPORT_PASSED;
	if (report->in_stack || !last || last->inlined)
		stack_add_frame(stack, frame);
	return REPORT_TOOK;
}

/* Arm and RISC-V begin the trace with the pc again, and with all that is inlined there. */
static bool repeats_pc(const struct stack *stack, const struct frame *frame)
{
	vec_foreach(earlier, stack)
		if (earlier->returns)
			return false;
	vec_foreach(earlier, stack)
		if (frame->symbol && same_place(earlier, frame))
			return true;
	return false;
}

static enum report_step feed_frame(struct report *report, struct frame *frame)
{
	/* 32-bit Arm announces no trace. Lockdep prints many stacks before its own. */
	bool may_begin = (report->traits & TRAIT_UNANNOUNCED) ||
			 (report->has_task && !report_is(report, "kcsan"));

	if (!report->in_stack && !report->has_trace && may_begin)
		begin_main_stack(report);
	if (!report->in_stack)
		return REPORT_PASSED;
	if (!repeats_pc(current_stack(report), frame))
		stack_add_frame(current_stack(report), frame);
	return REPORT_TOOK;
}

static enum report_step feed_trace(struct report *report)
{
	/* It announces the stack whose heading has just been read. */
	if (report->in_stack && report->current && !current_stack(report)->count)
		return REPORT_TOOK;
	if (report->in_stack && !report->bracketed && end_stack(report))
		return REPORT_OVER;
	if (report->has_trace)
		return REPORT_PASSED;
	begin_main_stack(report);
	return REPORT_TOOK;
}

static enum report_step feed_ending(struct report *report, enum dump_type type)
{
	bool has_frames = report->in_stack && current_stack(report)->count;

	if (type == DUMP_STACK_END && !has_frames)
		return REPORT_PASSED;
	if (type == DUMP_BLANK && (!has_frames || report->bracketed))
		return REPORT_PASSED;
	if (type == DUMP_STACK_END || type == DUMP_BLANK)
		return end_stack(report) ? REPORT_DONE : REPORT_TOOK;
	/* Another CPU's ending, or the rule that opens a report. */
	if (report->bracketed || (type == DUMP_RULE && !report->has_trace))
		return REPORT_PASSED;
	return type == DUMP_RULE && !(report->traits & TRAIT_RULED) ? REPORT_OVER : REPORT_DONE;
}

static enum report_step feed_line(struct report *report, struct dump_line *line)
{
	if (line->type == DUMP_OTHER)
		return feed_text(report, line->text);
	if (!report->format->kind)
		return REPORT_PASSED;

	switch (line->type) {
	case DUMP_TASK:
		return feed_task(report, line->text);
	case DUMP_PC:
		return feed_pc(report, &line->frame);
	case DUMP_FRAME:
		return feed_frame(report, &line->frame);
	case DUMP_TRACE:
		return feed_trace(report);
	case DUMP_SECTION:
		if (!report->in_stack || report->bracketed)
			return REPORT_PASSED;
		report->bracketed = true;
		return REPORT_TOOK;
	case DUMP_GARBLED:
		if (!report->in_stack)
			return REPORT_PASSED;
		report->garbled_line = report->garbled_line ?: line->number;
		return REPORT_TOOK;
	case DUMP_DROPPED:
		finding_set_damage(&report->finding, "the kernel dropped messages at line %" PRIu64,
				   line->number);
		return REPORT_PASSED;
	default:
		return feed_ending(report, line->type);
	}
}

enum report_step report_feed(struct report *report, struct dump_line *line)
{
	enum report_step step = feed_line(report, line);

	report->ends_in_frame = step == REPORT_TOOK && line->type == DUMP_FRAME;
	if (step == REPORT_TOOK || step == REPORT_DONE) {
		report->finding.last_line = line->number;
		report->idle = 0;
	}
	return step;
}

static bool reached_bottom(const struct stack *stack)
{
	array_foreach(bottom, stack_bottoms)
		if (guilt_find_frame(stack, *bottom))
			return true;
	return false;
}

/* What a report that stops here lacks, or NULL. */
static const char *missing_part(const struct report *report)
{
	const struct stack *stack = current_stack(report);
	bool broke_off = report->ends_in_frame || report->garbled_line == report->finding.last_line;

	if (!report->has_trace && (report->has_task || !(report->traits & TRAIT_STACK_OPTIONAL)))
		return "before its stack";
	if (report->in_stack &&
	    (!stack->count || ((report->bracketed || broke_off) && !reached_bottom(stack))))
		return "in the middle of a stack";
	return report->traits & TRAIT_RULED ? "before its last line" : NULL;
}

static void note_damage(struct report *report, const char *interruption)
{
	const char *missing = interruption ? missing_part(report) : NULL;
	struct stack *stack = current_stack(report);

	if (missing)
		finding_set_damage(&report->finding, "cut off: %s %s", interruption, missing);
	if (report->garbled_line)
		finding_set_damage(&report->finding, "garbled: line %" PRIu64 " is a broken frame",
				   report->garbled_line);
	/* The size is last on its line, and may have lost digits. */
	if (missing && report->ends_in_frame && stack->count)
		stack->items[stack->count - 1].symbol_size = 0;
}

void report_close(struct report *report, const char *interruption)
{
	struct stack *stack = report_main_stack(report);

	note_damage(report, interruption);
	if (report->traits & TRAIT_STALL)
		guilt_skip_watchdog(stack);
	if (report_is(report, KIND_INJECTION))
		guilt_skip_injector(stack);
	vec_foreach(each, &report->finding.stacks)
		guilt_assign(each, each == stack ? report->named.function : NULL);

	/* Where the stack is lost, the first line still names a function. */
	if (report->named.function && !stack_user_frame(stack) &&
	    !guilt_find_frame(stack, report->named.function + strspn(report->named.function, "_")))
		stack_add_frame(stack, &report->named);
	if (!stack->count && report->finding.stacks.count == 1) {
		stack_release(stack);
		report->finding.stacks.count = 0;
	}
}

void report_release(struct report *report)
{
	finding_release(&report->finding);
	frame_release(&report->named);
}
