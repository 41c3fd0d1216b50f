/* Tells, by its form and the words around it, whether a number is noise. */
#pragma once

#include <stdbool.h>

struct noisy_span {
	const char *start;
	const char *end;
	const char *mask; /* "<pid>", "<time>", …; NULL if the number carries meaning */
};

/* `word` starts a run of letters and digits that holds a digit, in the NUL-terminated `line`. */
struct noisy_span number_classify(const char *line, const char *word, const char *word_end);

/*
 * Two lines first differ at *a and *b. If both are inside one kind of noise, moves them past it.
 * Here a line may also end in a newline, as long as a NUL comes after that.
 */
bool skip_noisy_numbers(const char *line_a, const char **a, const char *line_b, const char **b);
