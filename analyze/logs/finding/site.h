/* The site of a finding: what a report shares with its repeats in the same log. */
#pragma once

#include "analyze/logs/finding/finding.h"
#include "base/buf.h"

/*
 * Appends text that is equal for two reports of one site, whatever numbers they hold. `check`
 * stands for the finding's own, so that a caller can mask more of it first.
 */
void finding_add_site(const struct finding *finding, const char *check, struct buf *key);

/* How much of each stack goes into a key. */
struct stack_detail {
	size_t depth;
	bool offsets;	       /* of a kernel's frames */
	bool line_in_function; /* the top frame's line, where its function is known */
	bool line_alone;       /* the same, where it is not */
};

/* The identifying stacks as text; NULL if none has a frame that counts. */
char *finding_stacks_key(const struct finding *finding, struct stack_detail detail);

/* Appends `text` without its blanks, and with "#" for each number. */
void text_add_without_numbers(struct buf *key, const char *text);
