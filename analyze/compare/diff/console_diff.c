/*
 * Both consoles are read in step. Equal lines cancel at once, and the others wait in a balance for
 * their twin, which also brings the two back in step. What is left is fetched in a second pass.
 */
#include "analyze/compare/diff/console_diff.h"

#include "analyze/compare/diff/balance.h"
#include "analyze/compare/diff/cursor.h"
#include "analyze/compare/diff/words.h"
#include "analyze/logs/rules/seeds.h"
#include "base/text.h"

/* How far ahead a line's partner is looked for, and how alike the two must be. */
#define PAIRING_REACH 20
#define PAIRING_LIKENESS 0.4

/* Lines without a twin, after which the two consoles have probably parted for good. */
#define PARTED_LIMIT 200000
/* How many blank lines may lie between the first departure and the line shown before it. */
#define CONTEXT_REACH 4

/* The first lines that only one console has, in order. */
struct leftovers {
	struct balance_entry entries[DIFF_LINE_LIMIT];
	struct diff_line lines[DIFF_LINE_LIMIT];
	struct diff_line context; /* the line before the first */
	size_t count;
};

static bool same_line(struct cursor *a, struct cursor *b)
{
	bool same_source = (!a->line.source[0] && !b->line.source[0]) ||
			   str_equal(a->line.source, b->line.source);

	if (same_source && a->line.length == b->line.length &&
	    !memcmp(a->line.text, b->line.text, a->line.length))
		return true;
	return cursor_hash(a) == cursor_hash(b);
}

/*
 * Whether one console has the cursor's line more often than the other, which proves them unequal.
 * Counting one line is many times quicker than masking all.
 */
static int is_witness(struct cursor *cursor, const struct console *other, struct error *err)
{
	uint64_t hash = cursor_hash(cursor), own_count, other_count;
	cleanup_free char *piece = noise_unmasked_piece(cursor->console->noise, other->noise,
							buf_str(&cursor->masked));
	int r;

	if (!piece)
		return false;
	if ((r = console_count_line(cursor->console, piece, hash, &own_count, err)) < 0 ||
	    (r = console_count_line(other, piece, hash, &other_count, err)) < 0)
		return r;
	return own_count != other_count;
}

static int count_lines(struct cursor *a, struct cursor *b, struct balance *balance, bool for_show,
		       struct console_diff *diff, struct error *err)
{
	unsigned witnesses = 0;

	for (bool move_a = true, move_b = true;;) {
		int r;

		if ((move_a && (r = cursor_advance(a, err)) < 0) ||
		    (move_b && (r = cursor_advance(b, err)) < 0))
			return r;
		if (a->at_end && b->at_end)
			return 0;
		move_a = !a->at_end;
		move_b = !b->at_end;
		diff->empty = false;
		if (for_show && balance->count > PARTED_LIMIT) {
			diff->approximate = true;
			return 0;
		}
		if (move_a && move_b && same_line(a, b)) {
			cursors_skip_same(a, b);
			continue;
		}
		if (move_a && (line_announces_seed(a->line.text) ||
			       balance_cancel(balance, cursor_hash(a), 1))) {
			move_b = false;
		} else if (move_b && (line_announces_seed(b->line.text) ||
				      balance_cancel(balance, cursor_hash(b), -1))) {
			move_a = false;
		} else {
			if (move_a)
				balance_add(balance, cursor_hash(a), 1, a->position);
			if (move_b)
				balance_add(balance, cursor_hash(b), -1, b->position);
			if (for_show || balance->count < (size_t)PARTED_LIMIT << witnesses)
				continue;
			witnesses++;
			if ((r = move_a ? is_witness(a, b->console, err)
					: is_witness(b, a->console, err))) {
				diff->approximate = true;
				return MIN_OF(r, 0);
			}
		}
	}
}

static void keep_if_early(struct leftovers *leftovers, const struct balance_entry *entry)
{
	size_t at = leftovers->count;

	if (at == DIFF_LINE_LIMIT && entry->position > leftovers->entries[--at].position)
		return;
	leftovers->count = at + 1;
	for (; at && leftovers->entries[at - 1].position > entry->position; at--)
		leftovers->entries[at] = leftovers->entries[at - 1];
	leftovers->entries[at] = *entry;
}

static struct diff_line line_at(struct cursor *cursor, uint64_t count)
{
	const struct log_line *line = &cursor->line;

	cursor_hash(cursor);
	return (struct diff_line){ .text = cursor_source_counts(cursor)
						   ? xasprintf("%s: %s", line->source, line->text)
						   : xstrdup(line->text),
				   .masked = xstrdup(buf_str(&cursor->masked)),
				   .number = line->number,
				   .count = count };
}

static void diff_line_release(struct diff_line *line)
{
	free(line->text);
	free(line->masked);
}

/* The pieces of a long line share a position, so the hash has to fit too. */
static bool fetch_if_left_over(struct cursor *cursor, struct leftovers *leftovers, size_t first)
{
	for (size_t i = first;
	     i < leftovers->count && leftovers->entries[i].position == cursor->position; i++) {
		struct balance_entry entry = leftovers->entries[i];

		if (entry.hash != cursor_hash(cursor))
			continue;
		leftovers->entries[i] = leftovers->entries[first];
		leftovers->entries[first] = entry;
		leftovers->lines[first] = line_at(cursor, (uint64_t)llabs(entry.surplus));
		return true;
	}
	return false;
}

static int fetch_lines(const struct console *console, struct leftovers *leftovers,
		       struct error *err)
{
	cleanup_cursor struct cursor cursor = { .console = console };

	for (size_t i = 0, approached = SIZE_MAX; i < leftovers->count;) {
		uint64_t wanted = leftovers->entries[i].position;
		int r = 0;

		if (approached != i && (uint32_t)wanted > CONTEXT_REACH)
			r = cursor_approach(&cursor, wanted - CONTEXT_REACH, err);
		approached = i;
		if (r < 0 || (r = cursor_advance(&cursor, err)) < 0)
			return r;
		if (cursor.at_end) {
			leftovers->count = i; /* the log has changed meanwhile */
		} else if (fetch_if_left_over(&cursor, leftovers, i)) {
			i++;
		} else if (i == 0 && cursor.position < wanted &&
			   cursor.position + CONTEXT_REACH >= wanted) {
			diff_line_release(&leftovers->context);
			leftovers->context = line_at(&cursor, 1);
		}
	}
	return 0;
}

/* The index of the line of B, from `first` on, that is most like `line`; or B's count. */
static size_t find_partner(const struct diff_line *line, const struct leftovers *b, size_t first)
{
	double best_likeness = PAIRING_LIKENESS;
	size_t best = b->count;

	for (size_t i = first; i < MIN_OF(b->count, first + PAIRING_REACH); i++) {
		double likeness = words_likeness(line->masked, b->lines[i].masked);

		if (likeness > best_likeness) {
			/* A later line has to be clearly better, or rows of numbers would pair at
			 * random. */
			best_likeness = likeness + 0.25;
			best = i;
		}
	}
	return best;
}

/* Moves the lines into rows. */
static void pair_lines(struct leftovers *a, struct leftovers *b, struct diff_rows *rows)
{
	size_t next_b = 0;

	for (size_t i = 0; i < a->count; i++) {
		size_t partner = find_partner(&a->lines[i], b, next_b);
		struct diff_row row = { .a = a->lines[i] };

		while (next_b < partner &&
		       (partner < b->count ||
			(b->entries[next_b].position < a->entries[i].position &&
			 (i + 1 == a->count ||
			  find_partner(&a->lines[i + 1], b, next_b) != next_b))))
			vec_push(rows, (struct diff_row){ .b = b->lines[next_b++] });
		if (partner < b->count)
			row.b = b->lines[next_b++];
		vec_push(rows, row);
	}
	while (next_b < b->count)
		vec_push(rows, (struct diff_row){ .b = b->lines[next_b++] });
}

static int describe(const struct console *a, const struct console *b, const struct balance *balance,
		    struct console_diff *diff, struct error *err)
{
	cleanup_free struct leftovers *sides = xcalloc(2, sizeof(*sides));
	bool b_departs_first;
	int r;

	for (size_t i = 0; i < balance->capacity; i++) {
		const struct balance_entry *entry = &balance->slots[i];

		if (!entry->hash)
			continue;
		*(entry->surplus > 0 ? &diff->only_a : &diff->only_b) +=
			(uint64_t)llabs(entry->surplus);
		keep_if_early(&sides[entry->surplus < 0], entry);
	}
	diff->approximate |= balance->untracked[0] || balance->untracked[1];
	if ((r = fetch_lines(a, &sides[0], err)) == 0)
		r = fetch_lines(b, &sides[1], err);
	if (r < 0) {
		for (size_t i = 0; i < 2 * DIFF_LINE_LIMIT; i++)
			diff_line_release(&sides[i % 2].lines[i / 2]);
		sides[0].count = sides[1].count = 0;
	}
	pair_lines(&sides[0], &sides[1], &diff->rows);
	b_departs_first = diff->rows.count && !diff->rows.items[0].a.text;
	diff->context = sides[b_departs_first].context;
	diff_line_release(&sides[!b_departs_first].context);
	return r;
}

static int compute(const struct console *a, const struct console *b, bool for_show,
		   struct console_diff *ret, struct error *err)
{
	cleanup_cursor struct cursor cursor_a = { .console = a };
	cleanup_cursor struct cursor cursor_b = { .console = b };
	cleanup_balance struct balance balance = { 0 };
	int r;

	*ret = (struct console_diff){ .compared = true, .empty = true };
	if ((r = count_lines(&cursor_a, &cursor_b, &balance, for_show, ret, err)) < 0)
		return r;
	ret->equal = !ret->approximate && balance_is_even(&balance);
	return ret->equal ? 0 : describe(a, b, &balance, ret, err);
}

int console_diff_compute(const struct console *a, const struct console *b, struct console_diff *ret,
			 struct error *err)
{
	return compute(a, b, false, ret, err);
}

int console_diff_preview(const struct console *a, const struct console *b, struct console_diff *ret,
			 struct error *err)
{
	return compute(a, b, true, ret, err);
}

void console_diff_release(struct console_diff *diff)
{
	vec_foreach(row, &diff->rows) {
		diff_line_release(&row->a);
		diff_line_release(&row->b);
	}
	vec_release(&diff->rows);
	diff_line_release(&diff->context);
	*diff = (struct console_diff){ 0 };
}

static json_t *line_to_json(const struct diff_line *line)
{
	if (!line->text)
		return json_null();
	return json_pack("{sIsosI}", "line", (json_int_t)line->number, "text",
			 json_text(line->text), "count", (json_int_t)line->count);
}

json_t *console_diff_to_json(const struct console_diff *diff)
{
	json_t *rows;

	if (!diff->compared)
		return json_null();
	rows = json_array();
	vec_foreach(row, &diff->rows)
		json_append(rows, json_pack("{soso}", "a", line_to_json(&row->a), "b",
					    line_to_json(&row->b)));
	return json_pack("{sbsIsIsbso}", "equal", diff->equal, "only_a", (json_int_t)diff->only_a,
			 "only_b", (json_int_t)diff->only_b, "approximate", diff->approximate,
			 "rows", rows);
}
