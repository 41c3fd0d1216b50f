/*
 * A report format as data: a table with one rule for each kind of line. The built-in formats and
 * those of refail.json are both such tables, and parsers/table/ reads a log by them.
 *
 * A line is taken by the first rule that applies to it. A rule's pattern is a regular expression,
 * whose named groups fill the finding:
 *
 *	test, function, file, line, type, time   those fields; a later line replaces an earlier
 *	message   text that must be equal in the same failure, and but for its numbers in one cause
 *	check     the source code of a failed check, whose numbers tell causes apart too
 *	values    what the check met: equal in the same failure, and no part of its cause
 *	note      text that is only shown
 *	fatal     if it matches, the process ended with the report
 *
 * The finding's message shows each line's part from the first of these texts to the last. Any other
 * group becomes a field of the kind's own. A frame has function, file, line, column and module.
 */
#pragma once

#include "base/macros.h"

#define ANY_FAILURE "*"

enum rule_role {
	/*
	 * A line outside a report, which other parsers see too. The reports that follow inherit its
	 * groups, until the next such line that does not continue this one.
	 */
	RULE_CONTEXT,
	RULE_START,
	/* These apply only within a report. */
	RULE_FIELDS,
	RULE_FRAME,
	RULE_END,
};

/* What a harness's line says of its tests. A test is the line's own, or else the inherited one. */
enum rule_event {
	EVENT_NONE,
	EVENT_TEST_BEGINS,
	EVENT_TEST_PASSED,
	EVENT_TEST_FAILED,
	EVENT_TEST_SKIPPED,
	EVENT_TEST_EXCUSED,    /* it passed, so whatever this format reported in it was expected */
	EVENT_TEST_EXPECTED,   /* it failed as it was meant to */
	EVENT_OUTPUT_FOLLOWS,  /* a failed test's output, up to the format's next line */
	EVENT_OUTPUT_EXPECTED, /* the same, of a test that was meant to fail */
	EVENT_SOME_RAN,
	EVENT_RUN_BEGINS,
	EVENT_RUN_ENDS,
	EVENT_RUN_EMPTY,
	EVENT_RUN_PASSED, /* so whatever this format reported in it was expected */
};

struct format_rule {
	enum rule_role role;
	enum rule_event event;
	/*
	 * The line must hold one of these. Only they wake a built-in format, so a line that begins
	 * something needs them; see `triggers` in scan/parser.h.
	 */
	const char *const *words;
	/* NULL if the words are enough, which spares a passing test the loading of PCRE2. */
	const char *pattern;
	/* The line before must match this too. Only one of the two may have groups of text. */
	const char *previous;
	unsigned label; /* a bit, for `after` */
	unsigned after; /* if not 0, the previous line's rule must have one of these labels */

	const char *type; /* unless a group gives it */
	/*
	 * The report is dropped if a failure of this kind was found before, for the same test.
	 * ANY_FAILURE stands for every kind and test.
	 */
	const char *restates;
	/* Findings of these kinds were expected, in the run that ends or the test that is excused.
	 */
	const char *const *excuses;
	bool needs_test; /* it applies only once an earlier line has named a test */
	bool is_frame;	 /* the place in this first line is also the first frame */
	bool fatal;
	bool verdict; /* see WEIGHT_VERDICT */
	bool shared;  /* other parsers see the line too */
};

struct format {
	const char *name; /* the `harness` of its tests */
	const char *kind;
	const struct format_rule *rules;
	size_t rule_count;

	const char *language;	/* a field of each finding, or NULL */
	const char *advice;	/* likewise */
	const char *stack_role; /* NULL for "raised" */
	unsigned gap;		/* how many foreign lines may stand between two of its own */
	bool needs_end;		/* without a RULE_END line, a report is cut off */
	bool c_names;		/* its functions are declarations, for function_name_clean */
	bool all_sources;	/* as in struct parser */
	bool whole_programs;	/* its tests are programs, which may have cases of their own */
	/*
	 * Its reports go to standard error and its verdicts to standard output, which Meson shows
	 * one after the other. A report that has lost its test then takes that of the next
	 * unexplained verdict.
	 */
	bool two_streams;
	bool passes_too; /* a run that exits 0 has printed its reports on purpose */
};
