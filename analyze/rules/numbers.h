/* Tells, by its form and the words around it, whether a number is noise. */
#pragma once

struct noisy_span {
	const char *start;
	const char *end;
	const char *mask; /* "<pid>", "<time>", …; NULL if the number carries meaning */
};

/* `word` starts a run of letters and digits that holds a digit, in the NUL-terminated `line`. */
struct noisy_span number_classify(const char *line, const char *word, const char *word_end);
