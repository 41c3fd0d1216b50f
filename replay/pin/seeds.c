#include "replay/pin/seeds.h"

#include "analyze/logs/finding/frames.h"
#include "base/clock.h"
#include "base/text.h"
#include "capture/conditions/conditions.h"
#include "replay/pin/engine/tracer.h"
#include "replay/pin/memory/mix.h"

#define FIRST_ROUND_SEEDS 4
#define LONGEST_ROUND_SEEDS 128
#define MOST_SHARING 256
#define MOST_SPINS 32
#define MOST_AIMS 24
#define AIMED_FRAMES 4
/* Below the lowest limit that a pid namespace has by default. */
#define LOWEST_PID 300
#define HIGHEST_PID 32000
#define DEFAULT_PID 4321
#define LONGEST_SECONDS 1e6

static const int64_t clock_boundaries[] = { 1, 1, 1, 1, 1, 60, 3600, 86400 };

static int64_t ns_within(double seconds, double least, double most)
{
	return (int64_t)(MIN_OF(MAX_OF(seconds, least), most) * NS_PER_SECOND);
}

/* Symbols are matched by their last part, which is the same whether or not they are mangled. */
static void add_aim(struct strv *aims, const char *function)
{
	if (!function || aims->count == MOST_AIMS)
		return;
	cleanup_free char *name = xstrndup(function, strcspn(function, "(<"));
	const char *scope_end = strrchr(name, ':');
	const char *last = scope_end ? scope_end + 1 : name;

	if (*last)
		strv_push_unique(aims, last);
}

static void add_aims(struct strv *aims, const struct finding *finding)
{
	add_aim(aims, finding->function);
	vec_foreach(stack, &finding->stacks) {
		size_t aimed = 0;

		vec_foreach(frame, stack)
			if (frame_is_user(frame) && aimed++ < AIMED_FRAMES)
				add_aim(aims, frame->function);
	}
}

static double time_limit_of(const struct record *record)
{
	if (record->settings.timeout > 0)
		return record->settings.timeout;
	return outcome_was_cut_short(&record->outcome) ? record->duration
						       : 10 * record->duration + 60;
}

static uint64_t recorded_number(const struct record *record, const char *condition, long usual)
{
	long value;

	return (uint64_t)(parse_long(conditions_get(record->conditions, condition) ?: "", &value)
				  ? value
				  : usual);
}

struct schedule schedule_base(const struct record *record, const struct analysis *analysis)
{
	double cpu = record->usage.user_seconds + record->usage.system_seconds;
	double limit = time_limit_of(record);
	struct schedule base = {
		.version = SCHEDULER_VERSION,
		.seed = FIRST_SEED,
		.chance[CHANCE_CLOCK] = recorded_number(record, FORCED_CLOCK,
							record->started_ns ?: clock_wall_ns()),
		.chance[CHANCE_PID] = recorded_number(record, "host.pid", DEFAULT_PID),
		/* A delay must not be what makes a run time out. */
		.longest_delay_ns = ns_within(2 * record->duration, MIN_OF(0.05, limit / 4),
					      MIN_OF(10, limit / 4)),
		/* A run that was cut short may have spent all its time in the spin. */
		.patience_ns =
			ns_within(3 * cpu, 0.2,
				  outcome_was_cut_short(&record->outcome) ? 1 : LONGEST_SECONDS),
		.time_limit_ns = ns_within(limit, 0.1, LONGEST_SECONDS),
	};

	if (pin_is_set(&record->pin) && record->pin.schedule.version == SCHEDULER_VERSION) {
		/* Its own duration and CPU time are those of a run under the scheduler. */
		base.longest_delay_ns = record->pin.schedule.longest_delay_ns;
		base.patience_ns = record->pin.schedule.patience_ns;
		base.time_limit_ns = record->pin.schedule.time_limit_ns;
	}
	if (analysis->primary)
		add_aims(&base.aims, analysis->primary);
	vec_foreach(finding, &analysis->findings)
		add_aims(&base.aims, finding);
	return base;
}

/* Never earlier than the base, or the run's own files would seem to come from the future. */
static uint64_t choose_clock(const struct schedule *base, uint64_t *state)
{
	uint64_t start = base->chance[CHANCE_CLOCK];

	if (!one_in(state, 4))
		return start + draw(state) % NS_PER_SECOND;
	uint64_t period = (uint64_t)(clock_boundaries[draw(state) % ARRAY_SIZE(clock_boundaries)] *
				     NS_PER_SECOND);
	int64_t lead =
		draw_scale(state, 100 * MICROSECOND,
			   MIN_OF(MAX_OF(base->longest_delay_ns / 4, MILLISECOND), NS_PER_SECOND));

	return ((start + NS_PER_SECOND) / period + 1) * period - (uint64_t)lead;
}

struct schedule schedule_for_seed(const struct schedule *base, uint64_t seed)
{
	struct schedule schedule = schedule_copy(base);
	uint64_t state = mix(seed, 'C');

	vec_release(&schedule.switches);
	schedule.is_listed = schedule.wants_steps = schedule.wants_switches = false;
	schedule.last_step = 0;
	schedule.seed = seed;
	if (seed == FIRST_SEED)
		return schedule;
	schedule.chance[CHANCE_CLOCK] = choose_clock(base, &state);
	schedule.chance[CHANCE_RANDOM] = draw(&state);
	schedule.chance[CHANCE_LAYOUT] = draw(&state);
	schedule.chance[CHANCE_LISTING] = draw(&state);
	/* Neighbouring seeds get neighbouring ids, which meets every remainder soonest. */
	schedule.chance[CHANCE_PID] =
		LOWEST_PID +
		(base->chance[CHANCE_PID] + seed + seed / 128 * 7919) % (HIGHEST_PID - LOWEST_PID);
	return schedule;
}

uint64_t seed_round_end(uint64_t seed)
{
	uint64_t end = FIRST_ROUND_SEEDS;

	while (end < seed && end < LONGEST_ROUND_SEEDS)
		end *= 2;
	return (seed + end - 1) / end * end;
}

void lessons_add(struct lessons *lessons, uint64_t seed, const struct schedule_log *log,
		 struct schedule *base)
{
	vec_foreach(function, &log->sharing)
		code_places_add(&lessons->sharing, *function);
	if (seed != seed_round_end(seed))
		return;
	vec_foreach(function, &lessons->sharing)
		if (base->sharing.count < MOST_SHARING)
			code_places_add(&base->sharing, *function);
	vec_release(&lessons->sharing);
}

bool schedule_learn_spins(struct schedule *base, const struct schedule_log *log)
{
	size_t before = base->spins.count;

	vec_foreach(place, &log->spins)
		if (base->spins.count < MOST_SPINS)
			code_places_add(&base->spins, *place);
	return base->spins.count > before;
}
