#include "analyze/logs/scan/stencil.h"

#include "analyze/logs/reader/shape.h"

#define NUMBER_LIMIT 64 /* that vary */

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

const char *stencil_skip(const struct stencil *stencil, const char *at, const char *end)
{
	size_t done = 0;

	if (!stencil->text.length)
		return NULL;
	for (size_t i = 0;; i++) {
		const struct varying_number *number =
			i < stencil->numbers.count ? &stencil->numbers.items[i] : NULL;
		size_t length = (number ? number->start : stencil->text.length) - done;

		if ((size_t)(end - at) < length ||
		    memcmp(at, stencil->text.data + done, length) != 0)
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
static unsigned forms_seen_at(const struct stencil *stencil, size_t start)
{
	vec_foreach(number, &stencil->numbers)
		if (number->start == start)
			return number->forms;
	return 0;
}

/* Lists the numbers of `lines` that vary. Returns false if anything else does. */
static bool find_varying_numbers(const struct stencil *stencil, struct block lines,
				 struct varying_numbers *ret)
{
	const char *known = buf_str(&stencil->text), *a = known, *b = lines.start;

	while (*a && b < lines.end) {
		struct varying_number old = number_at(known, a), new = number_at(lines.start, b);
		size_t length = old.end - old.start;

		if (!old.forms || !new.forms) {
			if (*a++ != *b++)
				return false;
			continue;
		}

		unsigned seen = forms_seen_at(stencil, old.start);

		new.forms |= old.forms | seen;
		if (seen || length != new.end - new.start || memcmp(a, b, length) != 0)
			vec_push(ret, new);
		if (ret->count > NUMBER_LIMIT)
			return false;
		a = known + old.end;
		b = lines.start + new.end;
	}
	return !*a && b == lines.end;
}

void stencil_widen(struct stencil *stencil, struct block lines)
{
	struct varying_numbers numbers = { 0 };

	if (!find_varying_numbers(stencil, lines, &numbers))
		numbers.count = 0;
	vec_release(&stencil->numbers);
	stencil->numbers = numbers;
	buf_set_length(&stencil->text, 0);
	buf_add(&stencil->text, lines.start, (size_t)(lines.end - lines.start));
}

void stencil_release(struct stencil *stencil)
{
	buf_release(&stencil->text);
	vec_release(&stencil->numbers);
}
