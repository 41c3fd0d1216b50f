#include "capture/aspects/words.h"

#include <ctype.h>

#include "base/text.h"

/* Lists whose table would be larger are compared position by position. */
#define MOST_CELLS (16 * MIB)
#define MOST_DIGITS 18

enum kinship {
	UNRELATED,
	SAME_NAME,
	SAME_WORD,
};

static enum kinship kinship(const char *a, const char *b)
{
	size_t name = strcspn(a, "=");

	if (str_equal(a, b))
		return SAME_WORD;
	return a[name] && strncmp(a, b, name + 1) == 0 ? SAME_NAME : UNRELATED;
}

/* The longest common subsequence, with kinship as the weight. Cell (i, j) is for the two tails. */
static uint32_t *score_alignments(const struct strv *a, const struct strv *b)
{
	size_t row = b->count + 1;
	uint32_t *scores = xcalloc((a->count + 1) * row, sizeof(*scores));

	for (size_t i = a->count; i-- > 0;) {
		for (size_t j = b->count; j-- > 0;) {
			uint32_t *cell = &scores[i * row + j];
			uint32_t paired = cell[row + 1] + kinship(a->items[i], b->items[j]);

			*cell = MAX_OF(paired, MAX_OF(cell[row], cell[1]));
		}
	}
	return scores;
}

/* A bare value, such as the 5 of "-n 5", means something else in another place. */
static bool is_same_option(const char *a, const char *b)
{
	bool is_option = (*a == '-' || *a == '+') && !isdigit((unsigned char)a[1]);

	return (is_option || strchr(a, '=')) && kinship(a, b) != UNRELATED;
}

static bool has_kin(const char *word, const struct strv *others)
{
	strv_foreach(other, others)
		if (is_same_option(word, other))
			return true;
	return false;
}

/* Two unrelated words are one exchange only if neither has a better partner. */
static bool can_pair(const struct word_edit *edit, const struct strv *a, const struct strv *b)
{
	return kinship(edit->from, edit->to) != UNRELATED ||
	       (!has_kin(edit->from, b) && !has_kin(edit->to, a));
}

/*
 * An option that goes in one place and comes in another is one edit. As two, the first alone would
 * take away a word that both lists have, and that word would seem to be a difference.
 */
static void join_moves(struct word_edits *edits)
{
	size_t kept = 0;

	vec_foreach(comes, edits) {
		vec_foreach(goes, edits) {
			if (comes->from || !comes->to || goes->to || !goes->from ||
			    !is_same_option(goes->from, comes->to))
				continue;
			comes->position = goes->position;
			comes->from = take_ptr(goes->from);
		}
	}
	vec_foreach(edit, edits)
		if (edit->from || edit->to)
			edits->items[kept++] = *edit;
	edits->count = kept;
}

void words_compare(const struct strv *a, const struct strv *b, struct word_edits *out)
{
	size_t row = b->count + 1;
	cleanup_free uint32_t *scores =
		a->count * row <= MOST_CELLS ? score_alignments(a, b) : NULL;

	for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
		struct word_edit edit = { i, i, i < a->count ? a->items[i] : NULL,
					  j < b->count ? b->items[j] : NULL };
		const uint32_t *cell = scores ? &scores[i * row + j] : NULL;

		if (cell && edit.from && edit.to &&
		    (*cell != cell[row + 1] + kinship(edit.from, edit.to) ||
		     !can_pair(&edit, a, b))) {
			if (*cell == cell[row])
				edit.to = NULL;
			else
				edit.from = NULL;
		}
		if (!str_equal(edit.from, edit.to))
			vec_push(out, edit);
		i += edit.from != NULL;
		j += edit.to != NULL;
	}
	if (scores)
		join_moves(out);
}

static bool is_digit(char c)
{
	return isdigit((unsigned char)c);
}

bool words_differ_in_number(const char *a, const char *b, struct number_pair *ret)
{
	size_t prefix = 0;

	while (a[prefix] && a[prefix] == b[prefix])
		prefix++;
	while (prefix > 0 && is_digit(a[prefix - 1]))
		prefix--;
	if (!is_digit(a[prefix]) || !is_digit(b[prefix]))
		return false;

	char *a_end;
	char *b_end;

	ret->a = strtoull(a + prefix, &a_end, 10);
	ret->b = strtoull(b + prefix, &b_end, 10);
	ret->prefix = prefix;
	ret->suffix = strlen(a_end);
	return ret->a != ret->b && str_equal(a_end, b_end) && a_end - (a + prefix) <= MOST_DIGITS &&
	       b_end - (b + prefix) <= MOST_DIGITS;
}
