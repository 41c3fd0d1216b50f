#include "analyze/logs/scan/flood.h"

#include "analyze/logs/reader/shape.h"

#define NUMBER_LIMIT 64 /* that vary in one line */

/* Parsers may tell these apart: "ERROR: 0" is no error, and "be" may be a word. */
enum number_form {
	FORM_NONE = 0,
	FORM_ZERO = 1 << 0,
	FORM_DECIMAL = 1 << 1,
	FORM_HEX = 1 << 2,
	FORM_TWO_LETTERS = 1 << 3,
};

#define FORMS_WITH_LETTERS (FORM_HEX | FORM_TWO_LETTERS)

/* Moves *at past a number, if there is one. */
static enum number_form skip_number(const char **at, bool with_letters)
{
	const char *start = *at, *end = start;
	size_t zeros = 0, digits = 0;

	for (; is_digit(*end) || (with_letters && is_hex(*end)); end++) {
		zeros += *end == '0';
		digits += is_digit(*end);
	}

	size_t length = (size_t)(end - start);

	if (!digits && length != 2)
		return FORM_NONE;
	*at = end;
	if (digits < length)
		return digits ? FORM_HEX : FORM_TWO_LETTERS;
	return zeros == length ? FORM_ZERO : FORM_DECIMAL;
}

/* Past the line at `at` if it is of the flood, or NULL. */
static const char *skip_line(const struct flood *flood, const char *at, const char *end)
{
	size_t done = 0;

	for (size_t i = 0;; i++) {
		const struct varying_number *number =
			i < flood->numbers.count ? &flood->numbers.items[i] : NULL;
		size_t length = (number ? number->start : flood->line.length) - done;

		if ((size_t)(end - at) < length || memcmp(at, flood->line.data + done, length) != 0)
			return NULL;
		at += length;
		if (!number)
			return at;
		if (at == end ||
		    !(skip_number(&at, number->forms & FORMS_WITH_LETTERS) & number->forms))
			return NULL;
		done = number->end;
	}
}

/* Only a whole word has letters for digits: "3c", "0x3c" or "8'h3c", but not "lane3c". */
static struct varying_number number_at(const char *line, const char *at)
{
	bool starts_word =
		at == line || !is_alnum(at[-1]) ||
		(at - line >= 2 && (shape_skip(at - 2, "0x") || shape_skip(at - 2, "'h")));
	const char *end = at;
	enum number_form form = skip_number(&end, starts_word);

	if (is_alnum(*end)) {
		end = at;
		form = skip_number(&end, false);
	}
	return (struct varying_number){ (size_t)(at - line), (size_t)(end - line), form };
}

/* 0 unless the number that starts there has varied. */
static unsigned forms_seen_at(const struct flood *flood, size_t start)
{
	vec_foreach(number, &flood->numbers)
		if (number->start == start)
			return number->forms;
	return 0;
}

/* Lists the numbers of `line` that vary. Returns false if the flood's line differs elsewhere too.
 */
static bool find_varying_numbers(const struct flood *flood, const char *line,
				 struct varying_numbers *ret)
{
	const char *known = flood->line.data;

	for (const char *a = known, *b = line; *a != '\n' || *b != '\n';) {
		struct varying_number old = number_at(known, a), new = number_at(line, b);
		size_t length = old.end - old.start;

		if (!old.forms || !new.forms) {
			if (*a++ != *b++)
				return false;
			continue;
		}

		unsigned seen = forms_seen_at(flood, old.start);

		new.forms |= old.forms | seen;
		if (seen || length != new.end - new.start || memcmp(a, b, length) != 0)
			vec_push(ret, new);
		if (ret->count > NUMBER_LIMIT)
			return false;
		a = known + old.end;
		b = line + new.end;
	}
	return true;
}

void flood_learn(struct flood *flood, size_t finding, struct block line, bool may_vary)
{
	struct varying_numbers numbers = { 0 };

	if (!may_vary || !flood->line.length || flood->finding != finding ||
	    !find_varying_numbers(flood, line.start, &numbers))
		numbers.count = 0;
	vec_release(&flood->numbers);
	flood->numbers = numbers;
	flood->finding = finding;
	buf_set_length(&flood->line, 0);
	buf_add(&flood->line, line.start, (size_t)(line.end - line.start));
}

uint64_t flood_skip(const struct flood *flood, struct block *rest)
{
	const char *last = flood->line.length ? skip_line(flood, rest->start, rest->end) : NULL;
	const char *next = last ? skip_line(flood, last, rest->end) : NULL;
	uint64_t count = 0;

	for (const char *after; next && (after = skip_line(flood, next, rest->end)); next = after) {
		last = next;
		count++;
	}
	if (count)
		rest->start = last;
	return count;
}

void flood_release(struct flood *flood)
{
	buf_release(&flood->line);
	vec_release(&flood->numbers);
}
