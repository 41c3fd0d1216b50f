/*
 * No one strategy finds every race, so seeds take turns among four:
 *
 *	random		at each point, now and then, any other thread runs;
 *	priorities	the highest runs, and is sent to the bottom at a few random points;
 *	places		the same, but at a few seeded places, whichever thread comes there;
 *	events		the highest runs, and each point has a random priority of its own. This is
 *			partial order sampling (Yuan, Yang and Gu, 2018).
 *
 * No order of threads makes one later than a timer, so half of the seeds also delay threads.
 */
#include "replay/pin/engine/strategy.h"

#include "replay/pin/engine/clock.h"
#include "replay/pin/engine/threads.h"
#include "replay/pin/memory/mix.h"

#define SHORTEST_DELAY (20 * MICROSECOND)
#define FIRST_DELAY_ODDS 3
#define OTHERS_PLACES_PART 8
#define LONE_DELAY_FACTOR 32
#define VISITS_THAT_MATTER 4
/* Two threads that wake each other could keep a third from running for ever. */
#define MOST_PASSED_OVER 100

static const enum strategy_kind turns[] = { STRATEGY_PRIORITIES, STRATEGY_PLACES, STRATEGY_EVENTS,
					    STRATEGY_RANDOM,	 STRATEGY_PLACES, STRATEGY_EVENTS };

static uint64_t key_of(int thread, uint64_t place, int visit)
{
	return mix(mix(thread, place), visit) | 1;
}

void strategy_start(struct tracer *tracer)
{
	const struct schedule *schedule = tracer->schedule;
	struct strategy *strategy = &tracer->strategy;
	uint64_t level = (uint64_t)(63 - __builtin_clzll(schedule->seed | 1));
	uint64_t *state = &strategy->state;

	*state = mix(schedule->seed, 'S');
	strategy->lowest_priority = UINT64_C(1) << 62;
	for (size_t i = 0; i < schedule->switches.count; i++) {
		const struct forced_switch *forced = &schedule->switches.items[i];

		*word_map_at(&strategy->listed,
			     key_of(forced->thread, forced->place, forced->visit)) = i + 1;
	}
	if (schedule->is_listed || schedule->seed == PLAIN_SEED)
		return;
	strategy->kind = turns[schedule->seed / 2 % ARRAY_SIZE(turns)];
	/* A long run has many points, so later seeds also try forcing more rarely. */
	uint64_t most_doublings = draw(state) % (level + 1);

	strategy->odds = (strategy->kind == STRATEGY_RANDOM ? 2 : 4)
			 << draw(state) % (most_doublings + 2);
	strategy->delay_odds = schedule->seed % 2 ? 0 : 1 << draw(state) % 3;
}

static struct choice choose_listed(const struct tracer *tracer, const struct thread *thread,
				   int visit)
{
	size_t position = word_map_get(&tracer->strategy.listed,
				       key_of(thread->number, thread->point.place, visit));

	if (!position)
		return (struct choice){ 0 };
	const struct forced_switch *forced = &tracer->schedule->switches.items[position - 1];

	if (!forced->next)
		return (struct choice){ .delay_ns = forced->delay_ns };
	vec_foreach(other, &tracer->threads)
		if ((*other)->number == forced->next && (*other)->state == THREAD_READY &&
		    *other != thread)
			return (struct choice){ .next = *other };
	/* An earlier switch has been cut from the list, and any other thread may do as well. */
	return (struct choice){ .next = threads_next(tracer, thread) };
}

/*
 * The odds grow with the places passed, mostly by the thread itself, so a short run and each
 * doubling of a long one get about as many delays. A delay matters when it lets a timer overtake
 * the thread, so most are sized by the next one.
 */
static int64_t choose_delay(struct tracer *tracer, struct thread *thread, int visit)
{
	struct strategy *strategy = &tracer->strategy;
	uint64_t *state = &strategy->state;
	enum point_kind kind = thread->point.kind;
	int64_t longest = tracer->schedule->longest_delay_ns;

	if (!strategy->delay_odds || longest < SHORTEST_DELAY || kind == POINT_RESUMED)
		return 0;
	int64_t to_timer = clock_next_deadline(tracer) - tracer->time.now;
	bool has_timer = to_timer > 0 && to_timer < longest;

	bool can_be_overtaken = has_timer || tracer->threads.count > 1;

	strategy->delay_places += can_be_overtaken && visit == 1;
	thread->delay_places += can_be_overtaken && visit == 1;
	uint64_t odds = strategy->delay_odds * (uint64_t)(1 + visit / 2) *
			(FIRST_DELAY_ODDS + thread->delay_places +
			 strategy->delay_places / OTHERS_PLACES_PART);

	if (kind == POINT_START || kind == POINT_WOKEN)
		odds /= 2;
	else if (!can_be_overtaken)
		odds *= kind == POINT_POLL ? 2 : LONE_DELAY_FACTOR;
	if (!one_in(state, odds))
		return 0;
	/* Half of the longest is as long as the recorded run, and so outlasts any of its sleeps. */
	int64_t delay = one_in(state, 2) && !has_timer ? longest / 2
						       : draw_scale(state, SHORTEST_DELAY, longest);

	if (has_timer && !one_in(state, 4))
		delay = one_in(state, 2) ? to_timer : MIN_OF(to_timer + delay / 4, longest);
	/* Delays must not add up to a timeout that is honest. */
	if (strategy->delayed_ns + delay > longest + tracer->time.now / 4)
		return 0;
	strategy->delayed_ns += delay;
	return delay;
}

static struct thread *choose_any_other(struct tracer *tracer, const struct thread *thread)
{
	struct thread *chosen = NULL;
	uint64_t count = 0;

	vec_foreach(other, &tracer->threads)
		if (*other != thread && (*other)->state == THREAD_READY &&
		    one_in(&tracer->strategy.state, ++count))
			chosen = *other;
	return chosen;
}

static struct thread *choose_highest(const struct tracer *tracer, struct thread *thread)
{
	struct thread *highest = thread;

	vec_foreach(other, &tracer->threads)
		if ((*other)->state == THREAD_READY && (*other)->priority > highest->priority)
			highest = *other;
	if (highest != thread && thread->point.kind == POINT_RESUMED &&
	    ++thread->passed_over > MOST_PASSED_OVER) {
		thread->passed_over = 0;
		return NULL;
	}
	return highest == thread ? NULL : highest;
}

static bool is_demoted(struct tracer *tracer, const struct thread *thread, int visit)
{
	struct strategy *strategy = &tracer->strategy;
	uint64_t state = mix(tracer->schedule->seed, thread->point.place);

	if (thread->point.kind == POINT_RESUMED || tracer->threads.count < 2)
		return false;
	/* A loop of short sleeps is a spin, and would starve the thread that it waits for. */
	if (thread->point.kind == POINT_WOKEN && thread->call.has_expired &&
	    visit > VISITS_THAT_MATTER)
		return true;
	/* Otherwise main would nearly always return before the other threads have run. */
	if (thread->point.kind == POINT_EXIT)
		return !one_in(&strategy->state, 4);
	if (strategy->kind == STRATEGY_EVENTS)
		return false;
	if (strategy->kind == STRATEGY_PRIORITIES)
		return one_in(&strategy->state, strategy->odds + ++strategy->points / 3);
	return one_in(&state, strategy->odds) &&
	       (visit == 1 || one_in(&strategy->state, visit / VISITS_THAT_MATTER + 2));
}

static void draw_priority(struct strategy *strategy, struct thread *thread)
{
	thread->priority = draw(&strategy->state) | UINT64_C(1) << 63;
}

/* A thread that waits to use what this one has just used takes part in a new race. */
static void draw_event_priorities(struct tracer *tracer, struct thread *thread)
{
	vec_foreach(other, &tracer->threads)
		if (*other == thread ||
		    (thread->next_object && (*other)->next_object == thread->next_object))
			draw_priority(&tracer->strategy, *other);
	thread->next_object = thread->point.object;
}

struct choice strategy_choose(struct tracer *tracer, struct thread *thread, int visit, bool yields)
{
	struct strategy *strategy = &tracer->strategy;
	struct choice choice = { 0 };

	if (strategy->kind == STRATEGY_PLAIN)
		return choose_listed(tracer, thread, visit);
	choice.delay_ns = choose_delay(tracer, thread, visit);
	if (choice.delay_ns)
		return choice;
	if (strategy->kind == STRATEGY_RANDOM) {
		bool is_turning =
			thread->point.kind == POINT_EXIT || thread->point.kind == POINT_AFTER_CALL;

		if (!yields && one_in(&strategy->state, is_turning ? 2 : strategy->odds))
			choice.next = choose_any_other(tracer, thread);
		return choice;
	}
	if (strategy->kind == STRATEGY_EVENTS && thread->point.kind != POINT_RESUMED)
		draw_event_priorities(tracer, thread);
	if (yields || is_demoted(tracer, thread, visit))
		thread->priority = --strategy->lowest_priority;
	choice.next = yields ? NULL : choose_highest(tracer, thread);
	return choice;
}
