#include "analyze/reports/coverage/coverage.h"

void coverage_add(struct coverage *coverage, uint32_t line, uint64_t times)
{
	if (line == NO_ID || times == 0)
		return;
	ids_extend(&coverage->times, (size_t)line + 1, 0);
	uint32_t *known = &coverage->times.items[line];

	coverage->count += *known == 0;
	*known = MAX_OF(*known, (uint32_t)MIN_OF(times, UINT32_MAX));
}

bool coverage_has(const struct coverage *coverage, uint32_t line)
{
	return line < coverage->times.count && coverage->times.items[line];
}

double coverage_similarity(const struct coverage *a, const struct coverage *b)
{
	size_t shared_length = MIN_OF(a->times.count, b->times.count);
	size_t both = 0;

	for (size_t line = 0; line < shared_length; line++)
		both += a->times.items[line] && b->times.items[line];
	return both ? (double)both / (double)(a->count + b->count - both) : 0;
}

void coverage_add_stop(struct coverage *coverage, const struct stack *stack)
{
	struct stack *stop = vec_push(&coverage->stops, (struct stack){ 0 });

	vec_foreach(frame, stack) {
		struct frame place = {
			.function = xstrdup_or_null(frame->function),
			.file = xstrdup_or_null(frame->file),
			.line = frame->line,
		};

		stack_add_frame(stop, &place);
	}
}

void coverage_add_stop_lines(struct coverage *coverage, const struct catalog *catalog)
{
	vec_foreach(stop, &coverage->stops) {
		vec_foreach(frame, stop) {
			uint32_t file =
				frame->file ? catalog_find_file(catalog, frame->file) : NO_ID;

			coverage_add(coverage,
				     catalog_find_line(catalog, file, (uint64_t)frame->line), 1);
		}
	}
}

void coverage_release(struct coverage *coverage)
{
	vec_foreach(stop, &coverage->stops)
		stack_release(stop);
	vec_release(&coverage->stops);
	ids_release(&coverage->times);
	coverage->count = 0;
}
