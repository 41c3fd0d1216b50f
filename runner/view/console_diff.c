/* The lines in which two consoles differ, each above its counterpart, with changed words marked. */
#include <inttypes.h>

#include "analyze/compare/diff/words.h"
#include "base/text.h"
#include "runner/cli/terminal.h"
#include "runner/view/comparison.h"

#define LINES_SHOWN 20
#define KEPT_BEFORE_CHANGE 30

struct layout {
	int number_width;
	size_t text_width;
};

/* A line made printable, with a flag for each of its bytes. */
struct marked {
	char *text;
	bool *changed;
	size_t first_change; /* SIZE_MAX if there is none */
};

static void marked_release(struct marked *marked)
{
	free(marked->text);
	free(marked->changed);
}

static char *printable(const char *text)
{
	cleanup_free char *untabbed = str_substitute(text ?: "", "\t", "    ");

	return text_printable(untabbed);
}

/* A word that masking removed is noise, and is not marked even though it differs. */
static void mark(const struct diff_line *line, const struct diff_line *other, struct marked *ret)
{
	cleanup_free char *other_text = printable(other->text);
	cleanup_free char *masked = printable(line->masked);
	char *text = ret->text = printable(line->text);

	ret->changed = words_changed(text, other->text ? other_text : text);
	ret->first_change = SIZE_MAX;
	for (size_t start = 0, end; text[start]; start = end + (end == start)) {
		for (end = start; ret->changed[end];)
			end++;
		if (end > start && !memmem(masked, strlen(masked), text + start, end - start))
			memset(ret->changed + start, false, end - start);
		else if (end > start)
			ret->first_change = MIN_OF(ret->first_change, start);
	}
}

static bool starts_character(char byte)
{
	return (byte & 0xc0) != 0x80;
}

/* Prints from byte `from` on, and collects the row of carets that would stand below it. */
static void show_marked(const struct marked *marked, size_t from, size_t width, bool removed,
			struct buf *carets)
{
	enum style plain = removed ? STYLE_REMOVED : STYLE_ADDED;
	enum style word = removed ? STYLE_REMOVED_WORD : STYLE_ADDED_WORD;
	const char *text = marked->text;
	size_t at = MIN_OF(from, strlen(text));

	while (!starts_character(text[at]))
		at++;
	if (at) {
		say(STYLE_DIM, "…");
		buf_add_char(carets, ' ');
	}
	while (text[at] && carets->length < width) {
		bool changed = marked->changed[at];
		size_t start = at;

		for (; text[at] && marked->changed[at] == changed &&
		       (carets->length < width || !starts_character(text[at]));
		     at++)
			if (starts_character(text[at]))
				buf_add_char(carets, changed ? '^' : ' ');
		say(changed ? word : plain, "%.*s", (int)(at - start), text + start);
	}
	if (text[at])
		say(STYLE_DIM, "…");
	while (carets->length && carets->data[carets->length - 1] == ' ')
		buf_set_length(carets, carets->length - 1);
}

static void show_line(const struct diff_line *line, const struct marked *marked, size_t from,
		      bool removed, const struct layout *layout, struct buf *carets)
{
	if (!line->text)
		return;
	say(STYLE_DIM, "  %*" PRIu64 " ", layout->number_width, line->number);
	say(removed ? STYLE_REMOVED : STYLE_ADDED, "%c ", removed ? '-' : '+');
	show_marked(marked, from, layout->text_width, removed, carets);
	if (line->count > 1)
		say(STYLE_DIM, "  ×%" PRIu64, line->count);
	say(STYLE_PLAIN, "\n");
}

/* Returns how many lines it printed. */
static size_t show_row(const struct diff_row *row, const struct layout *layout)
{
	cleanup(marked_release) struct marked a = { 0 }, b = { 0 };
	cleanup_buf struct buf carets_a = { 0 }, carets_b = { 0 };
	size_t first_change, from = 0;
	const struct buf *carets;

	mark(&row->a, &row->b, &a);
	mark(&row->b, &row->a, &b);
	first_change = MIN_OF(a.first_change, b.first_change);
	if (first_change != SIZE_MAX && first_change + 12 > layout->text_width)
		from = first_change - KEPT_BEFORE_CHANGE;
	show_line(&row->a, &a, from, true, layout, &carets_a);
	show_line(&row->b, &b, from, false, layout, &carets_b);
	carets = carets_b.length ? &carets_b : &carets_a;
	if (terminal_has_color() || !carets->length)
		return row->a.text && row->b.text ? 2 : 1;
	say(STYLE_PLAIN, "  %*s   %s\n", layout->number_width, "", carets->data);
	return 3;
}

static struct layout lay_out(const struct console_diff *diff)
{
	struct layout layout = { .number_width = 1 };
	uint64_t highest = 0;

	for (size_t i = 0; i < MIN_OF(diff->rows.count, LINES_SHOWN); i++)
		highest = MAX_OF(highest, MAX_OF(diff->rows.items[i].a.number,
						 diff->rows.items[i].b.number));
	for (; highest >= 10; highest /= 10)
		layout.number_width++;
	layout.text_width = MAX_OF(terminal_width(), 70) - (size_t)layout.number_width - 7;
	return layout;
}

void view_console_diff(const char *name_a, const char *name_b, const struct console_diff *diff)
{
	struct layout layout = lay_out(diff);
	uint64_t left = diff->only_a + diff->only_b;
	size_t printed = 0;

	if (!diff->compared || diff->equal)
		return;
	say(STYLE_BOLD, "\n  console   ");
	say(STYLE_REMOVED, "- %s", name_a);
	say(STYLE_ADDED, "   + %s", name_b);
	say(STYLE_DIM, "   (noise and order ignored)\n");
	if (diff->context.text) {
		cleanup_free char *text = printable(diff->context.text);
		cleanup_free char *clipped = text_clipped(text, layout.text_width);

		say(STYLE_DIM, "  %*" PRIu64 "   %s\n", layout.number_width, diff->context.number,
		    clipped);
	}
	for (size_t i = 0; i < diff->rows.count && printed < LINES_SHOWN; i++) {
		printed += show_row(&diff->rows.items[i], &layout);
		left -= diff->rows.items[i].a.count + diff->rows.items[i].b.count;
	}
	if (diff->approximate)
		say(STYLE_DIM,
		    "  … cut: some %" PRIu64 " more lines differ, or stand far from their twins\n",
		    left);
	else if (left)
		say(STYLE_DIM, "  … %" PRIu64 " more line%s\n", left,
		    left == 1 ? " differs" : "s differ");
}
