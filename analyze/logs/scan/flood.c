#include "analyze/logs/scan/flood.h"

/* Longer rounds have so few reports that parsing them costs less than learning them. */
#define ROUND_SIZE_LIMIT (2 * KIB)

void flood_note_taken_line(struct flood *flood)
{
	flood->present.unreported++;
}

void flood_note_repeat(struct flood *flood, size_t index, const struct finding *repeat)
{
	struct round *round = &flood->present;

	if (round->count == ROUND_REPEAT_LIMIT || repeat->count != 1)
		flood_interrupt(flood);
	if (!round->start)
		flood->anchor = index;
	round->repeats[round->count++] = index;
	round->unreported -= (int64_t)(repeat->last_line - repeat->first_line + 1);
	flood->has_ended |= index == flood->anchor;
}

void flood_interrupt(struct flood *flood)
{
	flood->present = flood->previous = (struct round){ 0 };
	flood->has_ended = false;
}

static bool same_repeats(const struct round *a, const struct round *b)
{
	return a->count == b->count && !memcmp(a->repeats, b->repeats, a->count * sizeof(size_t));
}

/* A parser may wait for a further line, so only the next round shows what all of one became. */
static void learn_previous_round(struct flood *flood)
{
	if (!flood->previous.start || !same_repeats(&flood->previous, &flood->present))
		return;
	if (flood->numbers_matter || !same_repeats(&flood->known, &flood->previous))
		stencil_release(&flood->stencil);
	stencil_widen(&flood->stencil,
		      (struct block){ flood->previous.start, flood->present.start });
	flood->known = flood->previous;
}

/* Returns how many it passed over. */
static uint64_t skip_rounds(const struct flood *flood, struct block *rest)
{
	const struct stencil *stencil = &flood->stencil;
	const char *next, *after;
	uint64_t count = 0;

	if (!same_repeats(&flood->known, &flood->present) ||
	    stencil_skip(stencil, flood->present.start, rest->end) != rest->start ||
	    !(next = stencil_skip(stencil, rest->start, rest->end)))
		return 0;
	for (; (after = stencil_skip(stencil, next, rest->end)); next = after, count++)
		rest->start = next;
	return count;
}

void flood_pass_over(struct flood *flood, struct block *rest, struct findings *findings)
{
	struct round ended = flood->present;
	uint64_t count = 0;

	if (!flood->has_ended)
		return;
	/* A parser that took a line and reported nothing may be collecting such lines. */
	if (ended.start && ended.unreported <= 0 &&
	    (size_t)(rest->start - ended.start) <= ROUND_SIZE_LIMIT) {
		learn_previous_round(flood);
		count = skip_rounds(flood, rest);
		for (size_t i = 0; i < ended.count; i++)
			findings->items[ended.repeats[i]].count += count;
	} else {
		ended.start = NULL;
	}
	flood->previous = count ? (struct round){ 0 } : ended;
	flood->present = (struct round){ .start = rest->start };
	flood->has_ended = false;
}

void flood_release(struct flood *flood)
{
	stencil_release(&flood->stencil);
}
