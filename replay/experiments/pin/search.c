#include "replay/experiments/pin/search.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "replay/pin/seeds.h"

/*
 * A long delay also trips the timeouts that a correct test has. Where any failure is a hit, such
 * delays therefore come late, and never grow as long as for a failure that is known.
 */
#define CAUTIOUS_SEEDS 128
#define CAUTIOUS_DELAY_NS (NS_PER_SECOND / 20)
#define LATER_DELAY_NS (2 * NS_PER_SECOND)

#define MOST_SPARES 3
#define MOST_DOUBTS_AT_START 3
#define FEWEST_SEEDS_FOR_RATE 50
#define SEEDS_FOR_RATE_FACTOR 4

static struct attempt attempt_for(const struct search *search, uint64_t seed)
{
	struct attempt attempt = { .pin.schedule = schedule_for_seed(&search->base, seed),
				   .is_watched = seed == FIRST_SEED };
	int64_t *delay = &attempt.pin.schedule.longest_delay_ns;

	if (!search->attempts->target->analysis.failed)
		*delay =
			MIN_OF(*delay, seed <= CAUTIOUS_SEEDS ? CAUTIOUS_DELAY_NS : LATER_DELAY_NS);
	return attempt;
}

static void count_attempt(struct search *search, const struct attempt *attempt)
{
	lessons_add(&search->lessons, ++search->count.tried, &attempt->pin.log, &search->base);
	search->count.failed += attempt->is_hit;
	search->loose |= attempt->pin.log.loose;
	search->doubtful += attempt->doubt != NULL;
	if (attempt->doubt && !search->doubt)
		search->doubt = xstrdup(attempt->doubt);
	if (attempt->doubt && attempt->is_watched && attempt->pin.log.is_complete)
		str_replace(&search->unfaithful, xstrdup(attempt->doubt));
	if (attempt->failure && !attempt->is_hit && !attempt->doubt && !search->other_failures++)
		search->other_failure = xstrdup(attempt->failure);
}

/* Seeds count in order, so that the result does not depend on the number of jobs. */
static int try_batch(struct search *search, uint64_t most, struct attempt *hit, struct error *err)
{
	uint64_t last = MIN_OF(most, seed_round_end(search->count.tried + 1));
	size_t count = MIN_OF(attempts_width(search->attempts), last - search->count.tried);
	cleanup_free struct attempt *batch = xcalloc(count, sizeof(*batch));
	cleanup_free char *activity =
		xasprintf("trying seed %" PRIu64 " of %" PRIu64, search->count.tried + 1, most);

	for (size_t i = 0; i < count; i++)
		batch[i] = attempt_for(search, FIRST_SEED + search->count.tried + i);
	search->attempts->pool->activity = activity;
	int r = attempts_run(search->attempts, batch, count, err);

	search->attempts->pool->activity = NULL;
	for (struct attempt *attempt = batch; attempt < batch + count; attempt++) {
		if ((r < 0 && !attempt->is_done) ||
		    schedule_learn_spins(&search->base, &attempt->pin.log))
			break;
		count_attempt(search, attempt);
		if (!hit && attempt->is_hit && search->spares.count < MOST_SPARES)
			vec_push(&search->spares, schedule_copy(&attempt->pin.schedule));
		if (hit && attempt->is_hit) {
			*hit = *attempt;
			*attempt = (struct attempt){ 0 };
			break;
		}
	}
	attempts_release_batch(batch, count);
	return r;
}

int search_next_hit(struct search *search, uint64_t most, struct attempt *hit, struct error *err)
{
	int r = 0;

	attempt_release(hit);
	while (r == 0 && !hit->is_hit && search->count.tried < most &&
	       !(search->doubtful >= MOST_DOUBTS_AT_START &&
		 search->doubtful == search->count.tried))
		r = try_batch(search, most, hit, err);
	return r;
}

int search_measure_rate(struct search *search, uint64_t most, double seconds, struct error *err)
{
	uint64_t enough =
		MAX_OF(FEWEST_SEEDS_FOR_RATE, SEEDS_FOR_RATE_FACTOR * search->count.tried);
	double give_up = clock_seconds() + seconds;
	int r = 0;

	enough = MIN_OF(enough, most);
	while (r == 0 && search->count.tried < enough && clock_seconds() < give_up)
		r = try_batch(search, enough, NULL, err);
	return r;
}

void search_release(struct search *search)
{
	schedule_release(&search->base);
	vec_release(&search->lessons.sharing);
	vec_foreach(spare, &search->spares)
		schedule_release(spare);
	vec_release(&search->spares);
	free(search->doubt);
	free(search->unfaithful);
	free(search->other_failure);
}
