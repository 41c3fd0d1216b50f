#include "capture/record/schedule.h"

#include <inttypes.h>

#include "base/text.h"

/* Times from a record are held below this, so that sums of them cannot overflow. */
#define LONGEST_NS (INT64_C(1) << 55)

static const char *const chance_names[CHANCE_COUNT + 1] = {
	[CHANCE_CLOCK] = "clock",   [CHANCE_RANDOM] = "random",	  [CHANCE_PID] = "pid",
	[CHANCE_LAYOUT] = "layout", [CHANCE_LISTING] = "listing",
};

static const char *const reason_names[STEP_REASON_COUNT + 1] = {
	[STEP_STOPPED] = "stopped", [STEP_DELAYED] = "delayed", [STEP_SLEPT] = "slept",
	[STEP_WAITED] = "waited",   [STEP_YIELDED] = "yielded", [STEP_ENDED] = "ended",
};

static const char *const loose_texts[LOOSE_COUNT] = {
	[LOOSE_SPIN] = "a thread had to be preempted in a loop that changes its own state",
	[LOOSE_OUTSIDE] = "it waits for something outside the test",
	[LOOSE_PID] = "it uses process ids, which cannot be chosen without a pid namespace",
	[LOOSE_LAYOUT] = "the randomization of addresses cannot be turned off here",
	[LOOSE_CPU_TIMER] = "it sets a timer on CPU time",
	[LOOSE_IO_URING] = "it uses io_uring, whose work the kernel schedules",
	[LOOSE_PTRACE] = "it uses ptrace itself",
};

const char *chance_name(enum chance_kind source)
{
	return chance_names[source];
}

const char *step_reason_name(enum step_reason reason)
{
	return reason_names[reason];
}

const char *loose_text(enum loose what)
{
	return loose_texts[what];
}

/* JSON's integers are signed, and many readers hold only 53 bits of them. */
static json_t *word_to_json(const void *word)
{
	return json_sprintf("%" PRIu64, *(const uint64_t *)word);
}

static void word_from_json(const json_t *json, void *word)
{
	*(uint64_t *)word = json_is_string(json) ? strtoull(json_string_value(json), NULL, 10) : 0;
}

static void duration_from_json(const json_t *json, void *ns)
{
	*(int64_t *)ns = MIN_OF(MAX_OF(json_integer_value(json), 0), LONGEST_NS);
}

static const struct field_type word_type = { .kind = FIELD_PLAIN,
					     .size = sizeof(uint64_t),
					     .to_json = word_to_json,
					     .from_json = word_from_json };
static const struct field_type duration_type = { .kind = FIELD_INT64,
						 .size = sizeof(int64_t),
						 .from_json = duration_from_json };
static const struct field_type places_type = VECTOR_TYPE(word_type);
static const struct field_type reason_type = ENUM_TYPE(reason_names);

static const struct field switch_fields[] = {
	FIELD(struct forced_switch, thread, "thread"),
	FIELD_OF(struct forced_switch, place, "place", word_type),
	FIELD(struct forced_switch, visit, "visit"),
	OPTIONAL_FIELD(struct forced_switch, next, "next"),
	OPTIONAL_FIELD_OF(struct forced_switch, delay_ns, "delay_ns", duration_type),
	{ 0 },
};
static const struct field_type switch_type = STRUCT_TYPE(struct forced_switch, switch_fields);
static const struct field_type switches_type = VECTOR_TYPE(switch_type);

static const struct field schedule_fields[] = {
	FIELD(struct schedule, version, "version"),
	FIELD(struct schedule, seed, "seed"),
	FIELD_OF(struct schedule, chance[CHANCE_CLOCK], "clock", word_type),
	FIELD_OF(struct schedule, chance[CHANCE_RANDOM], "random", word_type),
	FIELD_OF(struct schedule, chance[CHANCE_PID], "pid", word_type),
	FIELD_OF(struct schedule, chance[CHANCE_LAYOUT], "layout", word_type),
	FIELD_OF(struct schedule, chance[CHANCE_LISTING], "listing", word_type),
	OPTIONAL_FIELD(struct schedule, is_listed, "listed"),
	OPTIONAL_FIELD_OF(struct schedule, switches, "switches", switches_type),
	OPTIONAL_FIELD(struct schedule, aims, "aims"),
	OPTIONAL_FIELD_OF(struct schedule, sharing, "sharing", places_type),
	OPTIONAL_FIELD_OF(struct schedule, spins, "spins", places_type),
	FIELD_OF(struct schedule, longest_delay_ns, "longest_delay_ns", duration_type),
	FIELD_OF(struct schedule, patience_ns, "patience_ns", duration_type),
	FIELD_OF(struct schedule, time_limit_ns, "time_limit_ns", duration_type),
	OPTIONAL_FIELD(struct schedule, wants_switches, "wants_switches"),
	OPTIONAL_FIELD(struct schedule, wants_steps, "wants_steps"),
	OPTIONAL_FIELD(struct schedule, last_step, "last_step"),
	{ 0 },
};
const struct field_type schedule_type = STRUCT_TYPE(struct schedule, schedule_fields);

static const struct field step_fields[] = {
	FIELD(struct schedule_step, thread, "thread"),
	FIELD_OF(struct schedule_step, reason, "reason", reason_type),
	OPTIONAL_FIELD_OF(struct schedule_step, delay_ns, "delay_ns", duration_type),
	OPTIONAL_FIELD(struct schedule_step, program, "program"),
	OPTIONAL_FIELD(struct schedule_step, function, "function"),
	OPTIONAL_FIELD(struct schedule_step, file, "file"),
	OPTIONAL_FIELD(struct schedule_step, line, "line"),
	OPTIONAL_FIELD(struct schedule_step, is_halfway, "halfway"),
	OPTIONAL_FIELD(struct schedule_step, is_newborn, "newborn"),
	OPTIONAL_FIELD(struct schedule_step, call, "call"),
	OPTIONAL_FIELD(struct schedule_step, next, "next"),
	OPTIONAL_FIELD(struct schedule_step, next_function, "next_function"),
	{ 0 },
};
static const struct field_type step_type = STRUCT_TYPE(struct schedule_step, step_fields);
static const struct field_type steps_type = VECTOR_TYPE(step_type);

static const struct field log_fields[] = {
	FIELD(struct schedule_log, is_complete, "complete"),
	OPTIONAL_FIELD(struct schedule_log, has_hung, "hung"),
	FIELD_OF(struct schedule_log, hash, "hash", word_type),
	FIELD(struct schedule_log, points, "points"),
	FIELD(struct schedule_log, failure_step, "failure_step"),
	FIELD(struct schedule_log, threads, "threads"),
	OPTIONAL_FIELD(struct schedule_log, has_threads, "has_threads"),
	FIELD(struct schedule_log, first_pid, "first_pid"),
	OPTIONAL_FIELD(struct schedule_log, failed_process, "failed_process"),
	OPTIONAL_FIELD(struct schedule_log, failed_program, "failed_program"),
	OPTIONAL_FIELD(struct schedule_log, used_chance, "used_chance"),
	OPTIONAL_FIELD(struct schedule_log, loose, "loose"),
	OPTIONAL_FIELD(struct schedule_log, random_sample, "random_sample"),
	OPTIONAL_FIELD(struct schedule_log, has_all_switches, "all_switches"),
	OPTIONAL_FIELD_OF(struct schedule_log, switches, "switches", switches_type),
	OPTIONAL_FIELD_OF(struct schedule_log, sharing, "sharing", places_type),
	OPTIONAL_FIELD_OF(struct schedule_log, spins, "spins", places_type),
	OPTIONAL_FIELD_OF(struct schedule_log, steps, "steps", steps_type),
	{ 0 },
};
const struct field_type schedule_log_type = STRUCT_TYPE(struct schedule_log, log_fields);

static const struct field search_fields[] = {
	FIELD(struct seed_search, tried, "tried"),
	FIELD(struct seed_search, failed, "failed"),
	{ 0 },
};
const struct field_type seed_search_type = STRUCT_TYPE(struct seed_search, search_fields);

static const struct field pin_fields[] = {
	FIELD_OF(struct pin, schedule, "schedule", schedule_type),
	FIELD_OF(struct pin, log, "log", schedule_log_type),
	OPTIONAL_FIELD(struct pin, needed_chance, "needed_chance"),
	OPTIONAL_FIELD_OF(struct pin, search, "search", seed_search_type),
	{ 0 },
};
const struct field_type pin_type = STRUCT_TYPE(struct pin, pin_fields);

bool code_places_have(const struct code_places *places, uint64_t place)
{
	vec_foreach(known, places)
		if (*known == place)
			return true;
	return false;
}

bool code_places_add(struct code_places *places, uint64_t place)
{
	return !code_places_have(places, place) && vec_push(places, place);
}

struct schedule schedule_copy(const struct schedule *schedule)
{
	struct schedule copy;

	fields_copy(&schedule_type, &copy, schedule);
	return copy;
}

void schedule_release(struct schedule *schedule)
{
	fields_release(&schedule_type, schedule);
}

void schedule_log_release(struct schedule_log *log)
{
	fields_release(&schedule_log_type, log);
}

void pin_release(struct pin *pin)
{
	fields_release(&pin_type, pin);
}
