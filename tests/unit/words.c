/* How `why` pairs the arguments of two runs. */
#include "capture/aspects/words.h"
#include "tests/unit/check.h"

static char *edits_between(const char *first, const char *second)
{
	cleanup_strv struct strv a = { 0 };
	cleanup_strv struct strv b = { 0 };
	struct word_edits edits = { 0 };
	struct buf text = { 0 };

	strv_split(&a, first, " ");
	strv_split(&b, second, " ");
	words_compare(&a, &b, &edits);
	vec_foreach(edit, &edits)
		buf_printf(&text, "[%zu %s>%s]", edit->position, edit->from ?: "", edit->to ?: "");
	vec_release(&edits);
	return buf_take(&text);
}

TEST(words_are_exchanged_taken_out_and_put_in)
{
	CHECK_OWNED(edits_between("t a b", "t a b"), "");
	CHECK_OWNED(edits_between("t -n 5 x", "t -n 9 x"), "[2 5>9]");
	CHECK_OWNED(edits_between("t -v x", "t x"), "[1 -v>]");
	CHECK_OWNED(edits_between("t x", "t -v x y"), "[1 >-v][2 >y]");
}

TEST(options_of_one_name_are_paired)
{
	CHECK_OWNED(edits_between("t +v +N=5", "t +N=9 +w"), "[1 +v>][2 +N=5>+N=9][3 >+w]");
}

TEST(an_option_that_moves_is_one_edit)
{
	CHECK_OWNED(edits_between("t -f -v +N=5", "t +N=9 -f -v"), "[3 +N=5>+N=9]");
	CHECK_OWNED(edits_between("t -f -v -w x", "t y -v -w -f"), "[2 >y][4 x>][1 -f>-f]");
	CHECK_OWNED(edits_between("t -n 5 -m 7", "t -n 7 -m 5"), "[2 5>7][4 7>5]");
}

TEST(a_number_is_found_whole)
{
	struct number_pair pair;

	CHECK(words_differ_in_number("--x2=100ns", "--x2=1500ns", &pair));
	CHECK(pair.prefix == 5 && pair.suffix == 2 && pair.a == 100 && pair.b == 1500);
	CHECK(!words_differ_in_number("1x2", "3x4", &pair));
	CHECK(!words_differ_in_number("fast", "slow", &pair));
	CHECK(!words_differ_in_number("07", "7", &pair));
	CHECK(!words_differ_in_number("1", "99999999999999999999", &pair));
}
