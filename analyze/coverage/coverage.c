#include "analyze/coverage/coverage.h"

void coverage_add(struct coverage *coverage, uint32_t line)
{
	if (line == NO_ID || coverage_has(coverage, line))
		return;
	ids_extend(&coverage->executed, (size_t)line + 1, 0);
	coverage->executed.items[line] = 1;
	coverage->count++;
}

bool coverage_has(const struct coverage *coverage, uint32_t line)
{
	return line < coverage->executed.count && coverage->executed.items[line];
}

double coverage_similarity(const struct coverage *a, const struct coverage *b)
{
	size_t shared_length = MIN_OF(a->executed.count, b->executed.count);
	size_t both = 0;

	for (size_t line = 0; line < shared_length; line++)
		both += a->executed.items[line] & b->executed.items[line];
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
				     catalog_find_line(catalog, file, (uint64_t)frame->line));
		}
	}
}

void coverage_release(struct coverage *coverage)
{
	vec_foreach(stop, &coverage->stops)
		stack_release(stop);
	vec_release(&coverage->stops);
	ids_release(&coverage->executed);
	coverage->count = 0;
}
