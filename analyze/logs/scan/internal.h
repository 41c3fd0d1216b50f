/* What the files of analyze/logs/scan/ share. */
#pragma once

#include "analyze/logs/scan/flood.h"
#include "analyze/logs/scan/parser.h"
#include "analyze/logs/scan/prefilter.h"
#include "analyze/logs/scan/scan.h"
#include "base/map.h"

/* Owners of triggers: a parser's index, or one of these. */
#define OWNER_DIAGNOSES (OWNER_LIMIT - 2)
#define OWNER_SEEDS (OWNER_LIMIT - 1)

/* A parser at work on one source of lines. */
struct session {
	const struct parser *parser;
	const struct format *format; /* for parser_of_tables */
	void *state;
	char source[LINE_SOURCE_SIZE];
	bool open;
	unsigned ignored;  /* lines of its source, since it last took one */
	uint64_t asked_at; /* the turn in which it last saw a line */
	uint64_t left_at;  /* the turn in which it last answered PARSE_LEFT */
	uint64_t first_line;
	uint64_t last_line;
};

struct sessions {
	VEC_OF(struct session *);
};

struct scan {
	struct rules *rules;
	struct scan_result *result;

	/* scan.c */
	struct block before; /* what the present block holds before the present line */
	struct log_line previous;
	char *previous_text;
	struct flood flood;

	/* dispatch.c */
	struct sessions sessions;
	struct sessions open; /* oldest first */
	struct session *current;
	uint64_t turn;
	uint64_t line_number;
	bool has_ended;

	/* emit.c */
	struct map sites; /* from a finding's site to its index */
	struct buf key;
	size_t context_count;
	size_t bytes_kept;
	uint64_t dropped;
	bool has_fatal;
};

void dispatch_add_triggers(struct prefilter *filter);
/* `owners` are those whose triggers the line holds. */
void dispatch_line(struct scan *scan, const struct log_line *line, struct owners owners);
/* Closes and frees every session. */
void dispatch_finish(struct scan *scan);

/* The user's patterns, diagnoses and seeds. They leave the line to the parsers, unless it is false.
 */
void watch_add_triggers(struct prefilter *filter);
bool watch_line(struct scan *scan, const struct log_line *line, struct owners owners);

/* Gives a finding that is being emitted to the case in whose lines it begins, if any. */
void cases_take_finding(struct scan *scan, struct finding *finding);

/* Puts the findings in order, and says what was dropped. */
void emit_finish(struct scan *scan);
