/* The lines of a stack dump, which all kernel reports share, on every architecture. */
#pragma once

#include "analyze/logs/finding/finding.h"

enum dump_type {
	DUMP_OTHER,
	DUMP_BLANK,
	DUMP_TASK,	 /* "CPU: 0 PID: 26 Comm: …" */
	DUMP_PC,	 /* "RIP: 0010:name+0x1f/0x80", "pc : …": where the CPU was */
	DUMP_TRACE,	 /* "Call Trace:" */
	DUMP_FRAME,	 /* " name+0x1f/0x80 [module]" */
	DUMP_GARBLED,	 /* it holds a piece of a frame */
	DUMP_SECTION,	 /* "<TASK>", "<IRQ>": a promise that "</TASK>" will come */
	DUMP_STACK_END,	 /* "</TASK>" */
	DUMP_RULE,	 /* "=========" */
	DUMP_REPORT_END, /* "---[ end trace …", "Kernel Offset: …" */
	DUMP_DROPPED,	 /* "** 12 printk messages dropped **" */
};

struct dump_line {
	enum dump_type type;
	const char *text; /* without its indentation */
	uint64_t number;
	struct frame frame; /* for DUMP_PC and DUMP_FRAME */
};

#define cleanup_dump_line cleanup(dump_line_release)

struct dump_line dump_line_read(const char *text, uint64_t number);
void dump_line_release(struct dump_line *line);

/*
 * Reads "name+0x1f/0x80 [module]", also as syzbot or decode_stacktrace.sh rewrite it. Returns where
 * it ends, or NULL if `text` does not begin with a frame.
 */
const char *dump_frame_read(const char *text, struct frame *ret);
/* Reads "file.c:12" or "file.c:12:5" into the frame. Returns where it ends, or NULL. */
const char *dump_place_read(const char *text, struct frame *frame);

/* Sets the details "cpu", "pid", "task", "kernel" and "kernel_build_id" from a DUMP_TASK line. */
void dump_task_read(const char *text, struct finding *finding);
