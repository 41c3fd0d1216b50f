/* The lines that one run executed. The readers beside this file fill it in. */
#pragma once

#include "analyze/logs/finding/finding.h"
#include "analyze/reports/coverage/catalog.h"

struct coverage {
	struct ids times; /* by line id, how often it ran. Lines past the end did not. */
	size_t count;	  /* of the executed lines */
	/*
	 * Where processes of the run died or hung; set before reading. Compilers derive most
	 * counts from the rule that what enters a block leaves it, which is false at these places.
	 */
	struct stacks stops;
};

#define cleanup_coverage cleanup(coverage_release)

/* The line ran at least so many times. Ignores NO_ID. */
void coverage_add(struct coverage *coverage, uint32_t line, uint64_t times);
bool coverage_has(const struct coverage *coverage, uint32_t line);
/* The lines that both ran, as a share of those that either ran. */
double coverage_similarity(const struct coverage *a, const struct coverage *b);

/* Adds the places of a stack's frames to `stops`. */
void coverage_add_stop(struct coverage *coverage, const struct stack *stack);
/* The lines in `stops` were reached, whatever the counters say. Call it after reading. */
void coverage_add_stop_lines(struct coverage *coverage, const struct catalog *catalog);
void coverage_release(struct coverage *coverage);
