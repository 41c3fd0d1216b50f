/* One line of a log, as a parser sees it. */
#pragma once

#include "base/macros.h"

/* A longer line is cut here. */
#define LINE_LIMIT (16 * KIB)
#define LINE_SOURCE_SIZE 48

struct log_line {
	/*
	 * NUL-terminated, without colour, NULs, trailing blanks or what a progress bar overwrote,
	 * and without the prefixes of CI systems, ctest, compose, logcat, syslog and dmesg, or
	 * the wrappers of wrapped.h.
	 * Indentation stays. It need not be UTF-8, and is gone after the call.
	 */
	const char *text;
	size_t length;
	const char *whole; /* the same line with its prefixes */
	uint64_t number;   /* from 1 */

	/*
	 * Who printed it, where a prefix tells: a compose service, ctest's test number, logcat's
	 * pid, or the kernel's task ("T26") or CPU ("C1"). Otherwise empty.
	 */
	char source[LINE_SOURCE_SIZE];
	bool kernel;	/* it had a printk time, level or caller, or syslog's "kernel:" */
	bool commented; /* it began with "# ", as TAP's comments and all of Questa's lines do */
};

/*
 * Copies at most LINE_LIMIT bytes to `storage`, which holds one more, and fills in all of `line`
 * but its number.
 */
void line_parse(struct log_line *line, char *storage, const char *bytes, size_t length);
