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

/* A quick test that looks only where two lines differ. If it is false, masking may still equate them. */
bool only_noisy_numbers_differ(const char *line_a, const char *line_b);
