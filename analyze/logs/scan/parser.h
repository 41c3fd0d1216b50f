/*
 * Most reports are read by a table, `const struct format format_NAME`; see rules/format.h. One that
 * needs code has a file that defines `const struct parser parser_NAME`. Either is in
 * analyze/logs/parsers/, and has a row in analyze/logs/scan/parser_list.h.
 *
 * A log is read once. A closed parser sees only the lines that hold one of its triggers; an open
 * one sees every line. A line goes first to the open parsers, the latest first, and then to the
 * triggered ones in the order of the list, until one takes it.
 */
#pragma once

#include "analyze/logs/finding/finding.h"
#include "analyze/logs/finding/test_cases.h"
#include "analyze/logs/reader/line.h"
#include "analyze/logs/rules/format.h"

#define TRIGGER_MIN_LENGTH 5
#define DEFAULT_PATIENCE 50

#define TRIGGERS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct scan;

enum parse_result {
	PARSE_IGNORED,	/* not my line; an open parser stays open, within its patience */
	PARSE_OPEN,	/* my line, and I want those that follow */
	PARSE_DONE,	/* my line, and the report ends with it */
	PARSE_ENDED,	/* not my line, and the report ended before it; it may trigger me anew */
	PARSE_WATCHING, /* others may have the line, and I want those that follow */
	PARSE_LEFT,	/* others may have the line, and I am done with it and with my report */
};

struct parser {
	/*
	 * Literal, case-sensitive text, anywhere in a line, of at least TRIGGER_MIN_LENGTH bytes.
	 * The rarer it is in ordinary output, the faster a log is read.
	 */
	const char *const *triggers;
	/*
	 * Each source of lines (see struct log_line) gets its own zeroed state of this size, so
	 * that interleaved reports come apart by themselves. It lasts from one report to the next.
	 */
	size_t state_size;
	bool all_sources; /* one state instead, which sees the lines of every source */
	/* How many lines in a row an open parser may ignore; 0 is DEFAULT_PATIENCE. */
	unsigned patience;

	/* Only for parser_of_tables: tells a new state which format it reads. */
	void (*set_format)(void *state, const struct format *format);
	enum parse_result (*feed)(void *state, const struct log_line *line, struct scan *scan);
	/*
	 * Optional, and the place to emit. Called whenever an open parser stops being open: because
	 * it said so (`cut` false), or when its patience or the log runs out (`cut` true).
	 */
	void (*close)(void *state, bool cut, struct scan *scan);
	/* Optional. The last call for each state: it may still emit, and frees the rest. */
	void (*finish)(void *state, struct scan *scan);
};

#define PARSER(name) extern const struct parser parser_##name;
#define FORMAT(name) extern const struct format format_##name;
#include "analyze/logs/scan/parser_list.h"
#undef PARSER
#undef FORMAT

extern const struct parser parser_of_tables;

/*
 * Takes over what `finding` owns, and zeroes it. A repeat of an earlier finding's site only adds to
 * that one's count. If `first_line` or `last_line` is 0, it becomes the first or the last line that
 * the parser took for this report. Returns the stored finding, valid until the next scan_emit, or
 * NULL if the limit on findings was reached.
 */
struct finding *scan_emit(struct scan *scan, struct finding *finding);

/* What all parsers have emitted so far, in that order. A parser may amend them, but not remove. */
struct findings *scan_findings(struct scan *scan);

/*
 * A test case's output begins at the current line, and lasts until scan_case_end or the harness's
 * next case. Any parser's findings in those lines belong to it. `name` is NULL if only the case's
 * end will tell it.
 */
void scan_case_begin(struct scan *scan, const char *harness, const char *name);
/*
 * A harness's word on a case. It emits nothing, so a failed case needs a finding too. Without
 * scan_case_begin, the case has no lines. A NULL `name` stands for the case that has begun.
 */
void scan_case_end(struct scan *scan, const char *harness, const char *name,
		   enum case_result result);
/* A harness's closing count of the tests that ran, not counting those that it skipped. */
void scan_cases_counted(struct scan *scan, uint64_t ran);

/* The line before the present one, whatever its source; empty at the start of a log. */
const struct log_line *scan_previous_line(struct scan *scan);

/* For `close`: whether it is the end of the log that cuts the report. */
bool scan_log_has_ended(const struct scan *scan);

/* Tells the user, once for each text, that something was cut or not understood. */
PRINTF_LIKE(2, 3) void scan_warn(struct scan *scan, const char *format, ...);
