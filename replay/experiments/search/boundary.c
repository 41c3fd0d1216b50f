#include "replay/experiments/search/boundary.h"

#include <math.h>

#define CONFIDENCE 0.99
/* A test that does not fit the model at all must not keep the search going for ever. */
#define MOST_PROBES 200
/* A prior count of hits: on the passing side most tests never fail. */
#define PASSING_SIDE_HITS 0.02

/* Neighbouring positions that no probe has told apart, and so are equally likely. */
struct stretch {
	uint64_t first;
	uint64_t length;
	double each; /* the probability that the boundary is at one given position of them */
};

struct belief {
	VEC_OF(struct stretch);
};

static void belief_release(struct belief *belief)
{
	vec_release(belief);
}

static double log_likelihood(const struct boundary *boundary, uint64_t first_failing)
{
	const struct tally *failing = &boundary->rates->failing;
	const struct tally *passing = &boundary->rates->passing;
	/* Neither rate is ever 0 or 1, so that no single answer is taken as proof. */
	double high = ((double)failing->hits + 1) / ((double)tally_total(failing) + 3);
	double low =
		((double)passing->hits + PASSING_SIDE_HITS) / ((double)tally_total(passing) + 1);
	double sum = 0;

	vec_foreach(probe, boundary) {
		double rate = probe->position >= first_failing ? high : low;

		sum += log(probe->hit ? rate : 1 - rate);
	}
	return sum;
}

static void believe_flaky(const struct boundary *boundary, struct belief *belief)
{
	double highest = -INFINITY;
	double sum = 0;
	uint64_t first = 0;

	for (size_t i = 0; i <= boundary->count; i++) {
		uint64_t last = i < boundary->count ? boundary->items[i].position : boundary->top;

		if (last < first)
			continue;
		double each = log_likelihood(boundary, first);

		vec_push(belief, (struct stretch){ first, last - first + 1, each });
		highest = fmax(highest, each);
		first = last + 1;
	}
	vec_foreach(stretch, belief) {
		stretch->each = exp(stretch->each - highest);
		sum += stretch->each * (double)stretch->length;
	}
	vec_foreach(stretch, belief)
		stretch->each /= sum;
}

/* Between the lowest hit and the highest miss below it. */
static struct stretch steady_stretch(const struct boundary *boundary)
{
	uint64_t first = 0;
	uint64_t last = boundary->top;

	vec_foreach(probe, boundary) {
		if (probe->hit) {
			last = probe->position;
			break;
		}
		first = probe->position + 1;
	}
	first = MIN_OF(first, last);
	return (struct stretch){ .first = first, .length = last - first + 1 };
}

static struct stretch likeliest(const struct belief *belief)
{
	struct stretch best = { 0 };

	vec_foreach(stretch, belief)
		if (stretch->each > best.each)
			best = *stretch;
	return best;
}

/* The position at which a probe is on the failing side with the probability nearest `share`. */
static uint64_t quantile(const struct belief *belief, double share, uint64_t top)
{
	vec_foreach(stretch, belief) {
		double mass = stretch->each * (double)stretch->length;

		if (share < mass) {
			uint64_t after = stretch->first + (uint64_t)round(share / stretch->each);

			return MIN_OF(MAX_OF(after, 1), top) - 1;
		}
		share -= mass;
	}
	return top - 1;
}

static size_t propose_steady(const struct boundary *boundary, uint64_t *positions, size_t width)
{
	struct stretch open = steady_stretch(boundary);
	size_t count = MIN_OF(width, open.length - 1);
	uint64_t step = open.length / (count + 1);
	uint64_t spare = open.length % (count + 1);

	for (size_t i = 1; i <= count; i++)
		positions[i - 1] = open.first + i * step + i * spare / (count + 1) - 1;
	return count;
}

size_t boundary_propose(const struct boundary *boundary, uint64_t *positions, size_t width)
{
	cleanup(belief_release) struct belief belief = { 0 };

	if (!boundary->rates->flaky)
		return propose_steady(boundary, positions, width);
	believe_flaky(boundary, &belief);
	if (likeliest(&belief).each >= CONFIDENCE || boundary->count >= MOST_PROBES)
		return 0;
	for (size_t i = 0; i < width; i++)
		positions[i] =
			quantile(&belief, (double)(i + 1) / (double)(width + 1), boundary->top);
	return width;
}

static int compare_probes(const void *a, const void *b)
{
	const struct probe *left = a;
	const struct probe *right = b;

	return (left->position > right->position) - (left->position < right->position);
}

void boundary_learn(struct boundary *boundary, uint64_t position, bool hit)
{
	vec_push(boundary, (struct probe){ position, hit });
	vec_sort(boundary, compare_probes);
}

uint64_t boundary_best(const struct boundary *boundary)
{
	cleanup(belief_release) struct belief belief = { 0 };
	struct stretch best = steady_stretch(boundary);

	if (boundary->rates->flaky) {
		believe_flaky(boundary, &belief);
		best = likeliest(&belief);
	}
	return best.first + best.length - 1;
}

void boundary_release(struct boundary *boundary)
{
	vec_release(boundary);
}
