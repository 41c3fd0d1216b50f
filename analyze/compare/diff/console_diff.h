/* Compares two consoles once noise is masked, in any order of lines and in bounded memory. */
#pragma once

#include "analyze/compare/noise/noise.h"

/* Of the lines that only one console has, how many of each side are kept to be shown. */
#define DIFF_LINE_LIMIT 100

struct diff_line {
	char *text;   /* without colour or prefixes; NULL if this side has no line in the row */
	char *masked; /* the same with its noise masked, to tell the words that matter */
	uint64_t number;
	uint64_t count; /* how many more times this console has it than the other */
};

/* A line that only A has, one that only B has, or two that are alike enough to be shown together.
 */
struct diff_row {
	struct diff_line a;
	struct diff_line b;
};

struct diff_rows {
	VEC_OF(struct diff_row);
};

struct console_diff {
	bool compared; /* false if nothing below was filled in */
	bool equal;
	bool empty; /* neither console has a line that counts */
	uint64_t only_a;
	uint64_t only_b;
	bool approximate; /* too many lines differ to follow: the two counts are at least so large
			   */
	struct diff_line context; /* the line of A before the first departure, if any */
	struct diff_rows rows;	  /* the first differences, in order */
};

#define cleanup_console_diff cleanup(console_diff_release)

/* One run's logs, read one after the other. Each is read again if the consoles differ. */
struct console {
	const struct strv *paths;
	const struct rules *rules;
	const struct noise *noise;
};

int console_diff_compute(const struct console *a, const struct console *b, struct console_diff *ret,
			 struct error *err);
/* For a diff that is only shown: it stops early, as `approximate`, if the two have parted for good.
 */
int console_diff_preview(const struct console *a, const struct console *b, struct console_diff *ret,
			 struct error *err);
void console_diff_release(struct console_diff *diff);

/* {"equal", "only_a", "only_b", "approximate", "rows": [{"a": {"line", "text", "count"}, "b"}]} */
json_t *console_diff_to_json(const struct console_diff *diff);
