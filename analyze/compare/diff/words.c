#include "analyze/compare/diff/words.h"

#include "analyze/logs/reader/shape.h"

/* Of what is left when the words that two lines begin with are set aside. The rest is one word. */
#define WORD_LIMIT 128

struct words {
	struct word {
		const char *start;
		size_t length;
	} items[WORD_LIMIT];
	size_t count;
};

/* common[i][j] is how many words a[i…] and b[j…] have in common. */
struct alignment {
	struct words a, b;
	uint8_t common[WORD_LIMIT + 1][WORD_LIMIT + 1];
};

static bool is_word_byte(char c)
{
	return is_alnum(c) || c == '_' || (unsigned char)c >= 0x80;
}

/* Each mark of punctuation is a word too. */
static void split(const char *at, struct words *words)
{
	words->count = 0;
	while (*(at += strspn(at, " \t"))) {
		size_t length = words->count == WORD_LIMIT - 1 ? strlen(at) : 1;

		while (is_word_byte(*at) && is_word_byte(at[length]))
			length++;
		words->items[words->count++] = (struct word){ at, length };
		at += length;
	}
}

static bool same_word(const struct word *a, const struct word *b)
{
	return a->length == b->length && !memcmp(a->start, b->start, a->length);
}

static void align(const char *a, const char *b, struct alignment *to)
{
	split(a, &to->a);
	split(b, &to->b);
	for (size_t i = to->a.count + 1; i-- > 0;) {
		for (size_t j = to->b.count + 1; j-- > 0;) {
			if (i == to->a.count || j == to->b.count)
				to->common[i][j] = 0;
			else if (same_word(&to->a.items[i], &to->b.items[j]))
				to->common[i][j] = to->common[i + 1][j + 1] + 1;
			else
				to->common[i][j] =
					MAX_OF(to->common[i + 1][j], to->common[i][j + 1]);
		}
	}
}

double words_likeness(const char *a, const char *b)
{
	struct alignment alignment;

	align(a, b, &alignment);
	return 2.0 * alignment.common[0][0] /
	       (double)MAX_OF(alignment.a.count + alignment.b.count, 1);
}

bool *words_changed(const char *text, const char *other)
{
	bool *changed = xcalloc(strlen(text) + 1, sizeof(*changed));
	struct alignment alignment;
	size_t shared = 0;

	for (size_t i = 0; text[i] && text[i] == other[i]; i++)
		if (!is_word_byte(text[i]))
			shared = i + 1;
	align(text + shared, other + shared, &alignment);
	for (size_t i = 0, j = 0; i < alignment.a.count;) {
		const struct word *word = &alignment.a.items[i];
		bool more = j < alignment.b.count;

		if (more && same_word(word, &alignment.b.items[j])) {
			i++;
			j++;
		} else if (more && alignment.common[i][j + 1] > alignment.common[i + 1][j]) {
			j++;
		} else {
			memset(changed + (word->start - text), true, word->length);
			i++;
		}
	}
	return changed;
}
