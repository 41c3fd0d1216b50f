/*
 * What the searches in this folder know of a test: they put questions to an oracle, and each is
 * answered by one trial. What a question is depends on the search. experiment.h has the real one.
 */
#pragma once

#include "base/error.h"

/* How often an answer is tried again, with fresh trials, before it is believed. */
#define CONFIRMATIONS 5

enum answer {
	ANSWER_HIT,   /* the same failure */
	ANSWER_PASS,  /* no failure */
	ANSWER_OTHER, /* another failure, which says nothing about this one */
};

struct tally {
	size_t hits;
	size_t passes;
	size_t others;
};

/* Embed this struct as the first member of your own. */
struct oracle {
	/* Gives -ECANCELED once the time is up. A search then stops, and keeps its best answer. */
	int (*ask)(struct oracle *self, const void *const *questions, size_t count,
		   enum answer *answers, struct error *err);
	size_t width;		   /* how many trials run side by side */
	unsigned short shuffle[3]; /* the state of nrand48, for ordering trials */
};

void tally_add(struct tally *tally, enum answer answer);
void tally_merge(struct tally *tally, const struct tally *more);
size_t tally_count(const struct tally *tally, enum answer answer);
size_t tally_total(const struct tally *tally);
/* The share of hits; 0 without trials. */
double tally_rate(const struct tally *tally);
/* Some trials were hits, and some were not. */
bool tally_is_mixed(const struct tally *tally);
/* Of the trials that were not hits, most passed. */
bool tally_mostly_passes(const struct tally *tally);

/* Repeats a question until the tally holds `total` trials. */
int oracle_top_up(struct oracle *oracle, const void *question, size_t total, struct tally *tally,
		  struct error *err);
/* The same, but stops as soon as the tally holds a hit. */
int oracle_seek_hit(struct oracle *oracle, const void *question, size_t total, struct tally *tally,
		    struct error *err);
