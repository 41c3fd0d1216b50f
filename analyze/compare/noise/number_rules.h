/* What is known of numbers that are noise, as tables. numbers.c applies them. */
#pragma once

#include "base/macros.h"

/* What the word before a number says of it. */
enum label_meaning {
	LABEL_COMPARED = 1 << 0,   /* a test's result, however much it looks like noise */
	LABEL_DATA = 1 << 1,	   /* no address */
	LABEL_POINTER = 1 << 2,	   /* an address, even a short one */
	LABEL_PID = 1 << 3,	   /* with at least `least_digits` */
	LABEL_TID = 1 << 4,	   /* a thread's, or on a bus a transaction's */
	LABEL_PORT = 1 << 5,	   /* noise if it is ephemeral */
	LABEL_EPOCH = 1 << 6,	   /* time since 1970 */
	LABEL_WALL = 1 << 7,	   /* a duration on the real clock */
	LABEL_MEASURED = 1 << 8,   /* the same, even in nanoseconds */
	LABEL_WITHIN = 1 << 9,	   /* the same, if it has a unit that simulators seldom use */
	LABEL_SIMULATED = 1 << 10, /* a simulator's time, which a replay repeats */
	LABEL_MONTH = 1 << 11,
};

/* Words are in lower case and padded with NULs, so that two compare as a few integers. */
#define WORD_SIZE 16

struct label_rule {
	char word[WORD_SIZE];
	unsigned meanings;
	unsigned least_digits;
	char earlier[WORD_SIZE]; /* if set, this word must stand before `word` */
};

/* When a number with a unit is a duration on the real clock. */
struct unit_rule {
	char unit[WORD_SIZE];
	unsigned needs; /* a label with one of these meanings; 0: any but a simulator's */
};

/*
 * Noise that is known by its shape alone. `shape` and `after` are as for shape_skip. `shape` starts
 * at the word that holds the number, and is what gets masked.
 */
struct form_rule {
	char next;	    /* the byte after that word, which rules out most rows at once */
	const char *before; /* literal text just before the word; "^" for the start of the line */
	const char *shape;
	const char *after;
	const char *mask;
};

/* Each ends with a zeroed row. */
extern const struct label_rule label_rules[];
extern const struct unit_rule unit_rules[];
extern const struct form_rule form_rules[];

/* In "HEADING: number", a heading with one of these is of a tool's account of its own costs. */
extern const char *const cost_headings[];
/* Unless it also has one of these. */
extern const char *const simulated_headings[];
