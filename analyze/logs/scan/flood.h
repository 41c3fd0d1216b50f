/*
 * Counts a flood of reports without parsing each line of it.
 *
 * A round is the text from one repeat of a finding to its next, in which the parsers only repeat
 * findings. When rounds that differ in some numbers repeat the same findings, those numbers are no
 * part of any site. Further rounds that differ only there are then just counted. The last round is
 * left to the parsers, since a report in it may go on.
 */
#pragma once

#include "analyze/logs/finding/finding.h"
#include "analyze/logs/scan/stencil.h"

#define ROUND_REPEAT_LIMIT 8

struct round {
	const char *start;		    /* in the present block; NULL if this is no round */
	size_t repeats[ROUND_REPEAT_LIMIT]; /* the index of each finding */
	size_t count;
	int64_t unreported; /* the lines that parsers took, less those of the reports */
};

struct flood {
	bool numbers_matter; /* as they may to a project's patterns */
	size_t anchor;	     /* the finding that ends a round */
	bool has_ended;	     /* the present round, at the present line */
	struct round present;
	struct round previous;

	struct stencil stencil;
	struct round known; /* what a round that fits the stencil does */
};

/* What the parsers make of the present line. */
void flood_note_taken_line(struct flood *flood);
void flood_note_repeat(struct flood *flood, size_t index, const struct finding *repeat);
/* Something happened that counting would lose, or the block ends. */
void flood_interrupt(struct flood *flood);

/*
 * Called after each line, with the rest of the block. Moves its start past the rounds that need no
 * parsing, and adds them to the counts of `findings`.
 */
void flood_pass_over(struct flood *flood, struct block *rest, struct findings *findings);
void flood_release(struct flood *flood);
