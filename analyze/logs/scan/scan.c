/*
 * While no parser is open, the prefilter jumps from one trigger to the next, and the lines between
 * are only counted. That is nearly all of a long log.
 */
#include "analyze/logs/scan/internal.h"
#include "base/text.h"

#define TAIL_SIZE (4 * KIB)
/* Of a line that is too long, this much is kept before the trigger. */
#define LEAD_IN KIB

struct pass {
	struct scan scan;
	struct prefilter filter;
	uint64_t blocks;
	char text[LINE_LIMIT + 1 + BLOCK_PADDING];
};

static void read_part(struct pass *pass, const char *start, const char *end)
{
	struct owners owners = prefilter_owners(&pass->filter, start, end);
	struct log_line line;

	line_parse(&line, pass->text, start, (size_t)(end - start));
	line.number = pass->scan.line_number;
	if (watch_line(&pass->scan, &line, owners))
		dispatch_line(&pass->scan, &line, owners);
}

/* Of a line that is too long: its beginning, and a stretch around each later trigger. */
static void read_long_part(struct pass *pass, const char *start, const char *end)
{
	for (const char *hit = start; hit;) {
		const char *from = (size_t)(hit - start) > LEAD_IN ? hit - LEAD_IN : start;

		start = from + MIN_OF((size_t)(end - from), LINE_LIMIT);
		read_part(pass, from, start);
		hit = prefilter_find(&pass->filter, start, end);
	}
}

static void warn_of_long_line(struct scan *scan)
{
	scan_warn(scan, "cut: lines longer than %zu KiB were read only in part", LINE_LIMIT / KIB);
}

/* A progress bar may overwrite a report, so each part between carriage returns counts as a line. */
static void read_line(struct pass *pass, const char *start, const char *end)
{
	while (end > start && end[-1] == '\r')
		end--;
	for (const char *part_end;; start = part_end + 1) {
		part_end = memchr(start, '\r', (size_t)(end - start)) ?: end;
		if ((size_t)(part_end - start) > LINE_LIMIT) {
			warn_of_long_line(&pass->scan);
			read_long_part(pass, start, part_end);
		} else if (part_end > start || part_end == end) {
			read_part(pass, start, part_end);
		}
		if (part_end == end)
			return;
	}
}

static bool has_own_rules(const struct scan *scan)
{
	return scan->rules->lines.count || scan->rules->formats.count;
}

static void read_block(struct pass *pass, const struct block *block)
{
	struct scan *scan = &pass->scan;

	for (const char *at = block->start; at < block->end;) {
		const char *newline;

		if (!scan->open.count && !has_own_rules(scan)) {
			const char *hit = prefilter_find(&pass->filter, at, block->end);

			newline = memrchr(at, '\n', (size_t)((hit ?: block->end) - at));
			if (newline) {
				scan->line_number += count_newlines(at, newline + 1);
				at = newline + 1;
			}
			if (!hit)
				return;
		}
		newline = memchr(at, '\n', (size_t)(block->end - at));
		scan->before = (struct block){ block->start, at };
		read_line(pass, at, newline ?: block->end);
		if (!newline)
			return;

		struct block rest = { newline + 1, block->end };

		flood_pass_over(&scan->flood, &rest, &scan->result->findings);
		at = rest.start;
		scan->line_number += count_newlines(newline, at);
	}
}

const struct log_line *scan_previous_line(struct scan *scan)
{
	const char *start = scan->before.start, *end = scan->before.end;

	if (start == end) {
		start = buf_str(&scan->result->tail);
		end = start + scan->result->tail.length;
	}
	end -= end > start;
	while (end > start && end[-1] == '\r')
		end--;

	const char *newline = memrchr(start, '\n', (size_t)(end - start));

	start = newline ? newline + 1 : start;
	scan->previous_text = scan->previous_text ?: xmalloc(LINE_LIMIT + 1 + BLOCK_PADDING);
	line_parse(&scan->previous, scan->previous_text, start, (size_t)(end - start));
	return &scan->previous;
}

static void keep_tail(struct buf *tail, const struct block *block)
{
	size_t length = MIN_OF((size_t)(block->end - block->start), TAIL_SIZE);

	buf_add(tail, block->end - length, length);
	if (tail->length > TAIL_SIZE)
		buf_drop_front(tail, tail->length - TAIL_SIZE);
}

static int read_blocks(struct pass *pass, struct reader *reader, struct error *err)
{
	struct block block;
	int r;

	while ((r = reader_next_block(reader, &block, err)) > 0) {
		if (block.start == block.end)
			continue;
		if (pass->blocks == 0) {
			dispatch_add_triggers(&pass->filter);
			watch_add_triggers(&pass->filter);
		} else if (prefilter_wants_tuning(&pass->filter)) {
			prefilter_tune(&pass->filter, block.start, block.end);
		}
		pass->blocks++;
		if (block.end[-1] != '\n' && block.end[-1] != '\r')
			warn_of_long_line(&pass->scan);
		read_block(pass, &block);
		flood_interrupt(&pass->scan.flood);
		keep_tail(&pass->scan.result->tail, &block);
	}
	return r;
}

int scan_reader(struct reader *reader, struct rules *rules, struct scan_result *ret,
		struct error *err)
{
	cleanup_free struct pass *pass = xcalloc(1, sizeof(*pass));

	pass->scan = (struct scan){ .rules = rules, .result = ret, .line_number = 1 };
	pass->scan.flood.numbers_matter = has_own_rules(&pass->scan);

	int r = read_blocks(pass, reader, err);

	ret->lines = pass->scan.line_number - 1;
	dispatch_finish(&pass->scan);
	emit_finish(&pass->scan);
	prefilter_release(&pass->filter);
	flood_release(&pass->scan.flood);
	free(pass->scan.previous_text);
	if (input_ended_early(reader->input))
		scan_warn(&pass->scan, "cut: the compressed log is damaged or ends early");
	return r;
}

int scan_log(const char *path, struct rules *rules, struct scan_result *ret, struct error *err)
{
	cleanup_reader struct reader reader = { 0 };
	int r = reader_open(&reader, path, err);

	return r < 0 ? r : scan_reader(&reader, rules, ret, err);
}

void scan_result_release(struct scan_result *result)
{
	findings_release(&result->findings);
	test_cases_release(&result->cases);
	seeds_release(&result->seeds);
	strv_release(&result->warnings);
	buf_release(&result->tail);
}
