#include "replay/experiments/search/reduce.h"

#include <math.h>

#include "base/alloc.h"

#define LOST_CUTS 0.01
#define MOST_REPEATS 50

/* Tries the cuts side by side. Stores the index of the first that still fails, or `count`. */
static int first_hit(struct reduction *reduction, const struct cut *cuts, size_t count, size_t *ret,
		     struct error *err)
{
	cleanup_free const void **questions = xcalloc(count, sizeof(*questions));
	cleanup_free enum answer *answers = xcalloc(count, sizeof(*answers));

	for (size_t i = 0; i < count; i++)
		questions[i] = &cuts[i];
	*ret = count;
	/* After a hit, only the cuts before it still need their repeats. */
	for (size_t repeat = 0; *ret > 0 && repeat < reduction->repeats; repeat++) {
		int r = reduction->oracle->ask(reduction->oracle, questions, *ret, answers, err);

		if (r < 0)
			return r;
		for (size_t i = 0; i < *ret; i++)
			if (answers[i] == ANSWER_HIT)
				*ret = i;
	}
	return 0;
}

/*
 * Tries cuts of `length` items, `stride` apart. It works back from the end, because later items
 * tend to depend on earlier ones.
 */
static int sweep(struct reduction *reduction, size_t length, size_t stride, struct error *err)
{
	size_t width = reduction->oracle->width;
	cleanup_free struct cut *cuts = xcalloc(width, sizeof(*cuts));
	size_t overlap = length - stride;

	for (size_t end = reduction->count; end > overlap;) {
		size_t count = 0;
		size_t hit;

		for (; count < width && end > overlap; end -= MIN_OF(stride, end)) {
			size_t taken = MIN_OF(length, end);

			cuts[count++] = (struct cut){ end - taken, taken };
		}
		int r = first_hit(reduction, cuts, count, &hit, err);

		if (hit < count) {
			reduction->accept(reduction->context, cuts[hit]);
			reduction->count -= cuts[hit].length;
			end = MIN_OF(cuts[hit].start + overlap, reduction->count);
		}
		if (r < 0)
			return r;
	}
	return 0;
}

int reduce(struct reduction *reduction, struct error *err)
{
	size_t before;
	int r = 0;

	for (size_t length = reduction->count; r == 0 && length > 1;
	     length = (MIN_OF(length, reduction->count) + 1) / 2)
		r = sweep(reduction, length, length, err);
	/* A cut can free items that were needed a moment ago. */
	do {
		before = reduction->count;
		if (r == 0)
			r = sweep(reduction, 1, 1, err);
		if (r == 0)
			r = sweep(reduction, 2, 1, err);
	} while (reduction->count < before);
	return r;
}

size_t reduce_repeats_for(const struct tally *tally)
{
	if (!tally_is_mixed(tally))
		return 1;
	/* One more miss than was seen, since a few trials may flatter the rate. */
	double rate = (double)tally->hits / (double)(tally_total(tally) + 1);

	return (size_t)fmin(ceil(log(LOST_CUTS) / log(1 - rate)), MOST_REPEATS);
}
