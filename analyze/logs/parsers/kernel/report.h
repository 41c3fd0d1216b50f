/*
 * One kernel report while it is read. formats.c knows how each kind begins, report.c reads the
 * stacks that follow, and kernel.c hands each line to the report that it belongs to.
 */
#pragma once

#include "analyze/logs/parsers/kernel/dump.h"
#include "analyze/logs/reader/line.h"

enum trait {
	TRAIT_RULED = 1 << 0,	       /* more follows its stack, down to a line of "=" */
	TRAIT_PC = 1 << 1,	       /* its stack begins with the instruction in the registers */
	TRAIT_UNANNOUNCED = 1 << 2,    /* no "Call Trace:" stands before its stack */
	TRAIT_STACK_OPTIONAL = 1 << 3, /* it is whole without one */
	TRAIT_STALL = 1 << 4,	       /* its stack is a sample of a CPU that is stuck */
	TRAIT_ANY_SOURCE = 1 << 5,     /* another CPU may print its stack */
	TRAIT_FATAL = 1 << 6,	       /* it kills its task, or the kernel */
	TRAIT_RECURSION = 1 << 7,      /* its stack overflowed */
	TRAIT_HEADLESS = 1 << 8,       /* a stack with no first line */
};

#define TYPE_ZFS_ASSERTION "zfs-assertion"
#define TYPE_ALLOCATION_FAILURE "allocation-failure"

struct report;

struct report_form {
	const char *opener; /* what its first line begins with; "*" skips any text, once */
	const char *kind;   /* NULL for the lines that only lead up to a report */
	const char *type;
	const char *role; /* of its main stack */
	/* Optional. Reads from the opener's end or "*"; false if the line only looks like a report.
	 */
	bool (*begin)(struct report *report, const char *rest);
	unsigned traits;
	unsigned described; /* how many lines after the first go on describing it */
};

struct report {
	const struct report_form *format;
	struct finding finding; /* its first stack is the main one */
	struct frame named;	/* the function that its first line names */
	char source[LINE_SOURCE_SIZE];
	unsigned traits;
	unsigned described;
	unsigned idle; /* lines since the last that it took */

	uint64_t garbled_line; /* the first, or 0 */

	size_t current; /* the stack that frames go to, while `in_stack` */
	bool in_stack;
	bool bracketed; /* "</TASK>" will end the current stack */
	bool has_task;
	bool has_trace;	    /* the main stack has begun, not counting the pc */
	bool has_oops;	    /* the "… [#1]" line */
	bool ends_in_frame; /* the last line from its source was a frame */
};

enum report_step {
	REPORT_PASSED, /* not its line */
	REPORT_TOOK,   /* its line */
	REPORT_DONE,   /* its last line */
	REPORT_OVER,   /* not its line, and it ended before this one */
};

/* Begins a report if the line is the first of one. */
bool report_open(const struct dump_line *line, struct report *ret);
/* It may take over the line's frame. */
enum report_step report_feed(struct report *report, struct dump_line *line);
/* Leaves `finding` ready to emit. `interruption` is why it ends, or NULL if it ended by itself. */
void report_close(struct report *report, const char *interruption);
void report_release(struct report *report);

static inline struct stack *report_main_stack(const struct report *report)
{
	return &report->finding.stacks.items[0];
}

static inline bool report_is(const struct report *report, const char *kind)
{
	return report->format->kind && strcmp(report->format->kind, kind) == 0;
}
