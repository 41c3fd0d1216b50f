/* How two argument lists differ, word by word. */
#pragma once

#include "base/strv.h"

/* One word exchanged, moved, taken out or put in. Both words point into the lists. */
struct word_edit {
	size_t position;  /* of `from` in the first list */
	size_t target;	  /* of the word in the first list that `to` goes before */
	const char *from; /* NULL if the first list lacks it */
	const char *to;	  /* NULL if the second list lacks it */
};

struct word_edits {
	VEC_OF(struct word_edit);
};

/*
 * Fills `out` with the edits that turn `a` into `b`, in the order of their new words. "--name=1" is
 * paired with "--name=2", and an option with itself, wherever they stand.
 */
void words_compare(const struct strv *a, const struct strv *b, struct word_edits *out);

/* Two words that differ only in one decimal number, which stands between these many bytes. */
struct number_pair {
	size_t prefix;
	size_t suffix;
	uint64_t a;
	uint64_t b;
};

bool words_differ_in_number(const char *a, const char *b, struct number_pair *ret);
