#include "replay/pin/memory/sites.h"

#include "replay/pin/memory/mix.h"

/* Each seed decodes about this much of a module, times a power of two that grows with the seed. */
#define SAMPLE_BYTES (24 * KIB)
#define MOST_SAMPLE_DOUBLINGS 7
/* Functions this close to one that the failure names usually come from the same source file. */
#define NEIGHBOURHOOD (16 * KIB)
#define NEAR_MAIN (4 * KIB)
#define LONGEST_FUNCTION MIB
#define LARGEST_SCANNED_CODE (48 * MIB)
#define HITS_FOR_DOUBLING 2000
#define LOCK_BUDGET_FACTOR 8
#define FOCUSED_BUDGET_FACTOR 4
/* Of more functions that share memory than this, some seeds take only a part. */
#define FEWEST_FOCUSED 12

static const char *const lock_functions[] = { "pthread_mutex_lock",
					      "pthread_mutex_trylock",
					      "pthread_mutex_timedlock",
					      "pthread_mutex_unlock",
					      "pthread_mutex_destroy",
					      "pthread_cond_",
					      "pthread_rwlock_",
					      "pthread_spin_",
					      "pthread_barrier_wait",
					      "sem_wait",
					      "sem_trywait",
					      "sem_post",
					      "g_mutex_",
					      "g_cond_",
					      NULL };

/* How thorough one seed is. Early seeds are cheap, and later ones may be costly. */
struct effort {
	unsigned budget;
	uint64_t sample_bytes; /* 0 for no memory sites */
	bool is_focused; /* only on the functions that are aimed at, or known to share memory */
	uint64_t sharing_odds; /* against each of the latter */
	bool is_atomics_only;
	bool includes_system;
};

struct addresses {
	VEC_OF(uint64_t);
};

static struct effort effort_of(const struct schedule *schedule)
{
	uint64_t seed = schedule->seed;
	uint64_t state = mix(seed, 'E');
	uint64_t level = (uint64_t)(63 - __builtin_clzll(seed | 1));
	struct effort effort = { 0 };

	effort.budget = 2U << draw(&state) % MIN_OF(level + 2, 6);
	effort.sample_bytes = SAMPLE_BYTES
			      << draw(&state) % MIN_OF(level + 1, MOST_SAMPLE_DOUBLINGS);
	if (one_in(&state, 8))
		effort.sample_bytes = 0;
	effort.is_atomics_only = effort.sample_bytes > SAMPLE_BYTES && one_in(&state, 10);
	effort.includes_system = level >= 3 && one_in(&state, 4);
	effort.is_focused = schedule->sharing.count > 0 && one_in(&state, 2);
	effort.sharing_odds = effort.is_focused ? 1 : 2;
	while (schedule->sharing.count / effort.sharing_odds > FEWEST_FOCUSED && one_in(&state, 2))
		effort.sharing_odds *= 3;
	if (effort.is_focused && one_in(&state, 4))
		effort.budget *= FOCUSED_BUDGET_FACTOR;
	return effort;
}

/* Appends nothing if any of the function fails to decode: it may then hold data. */
static void find_instructions(const struct space *space, const struct mapping *mapping,
			      const struct function *function, unsigned kinds,
			      struct addresses *out)
{
	uint64_t start = function->start + mapping->bias;
	size_t first = out->count;
	bool has_frame_pointer = false;

	if (start < mapping->start || start >= mapping->end || function->size > LONGEST_FUNCTION)
		return;
	cleanup_free uint8_t *code = xmalloc(function->size);
	size_t size = space_read_code(space, start, code, function->size);

	for (size_t at = 0; at < size;) {
		struct instruction instruction =
			cpu_decode(code + at, size - at, &has_frame_pointer);

		if (instruction.kind == INSTRUCTION_INVALID) {
			out->count = first;
			return;
		}
		if (kinds & 1U << instruction.kind)
			vec_push(out, start + at);
		at += instruction.length;
	}
}

static void trap_random_instructions(struct space *space, const struct mapping *mapping)
{
	size_t size = mapping->end - mapping->start;
	struct addresses found = { 0 };

	if (mapping->module->is_runtime || size > LARGEST_SCANNED_CODE)
		return;
	const uint8_t *code = module_code(mapping->module, mapping->offset, &size);

	for (const uint8_t *at = code; (at = cpu_find_random(at, size - (size_t)(at - code)));
	     at++) {
		const struct function *function = module_function_at(
			mapping->module, mapping->start - mapping->bias + (uint64_t)(at - code));

		if (function)
			find_instructions(space, mapping, function, 1U << INSTRUCTION_RANDOM,
					  &found);
	}
	vec_foreach(address, &found)
		space_add_role(space, *address, ROLE_RANDOM);
	vec_release(&found);
}

/* The program may have been rebuilt, and a breakpoint inside an instruction would corrupt it. */
static void trap_known_spin(struct space *space, const struct mapping *mapping,
			    uint64_t own_address)
{
	const struct function *function = module_function_at(mapping->module, own_address);
	struct addresses instructions = { 0 };

	if (function)
		find_instructions(space, mapping, function, ~0U, &instructions);
	vec_foreach(address, &instructions)
		if (*address == own_address + mapping->bias)
			space_add_role(space, *address, ROLE_KNOWN_SPIN);
	vec_release(&instructions);
}

void sites_note_code(struct space *space, pid_t tid, struct modules *modules,
		     const struct schedule *schedule)
{
	size_t known = space->mappings.count;

	space_find_mappings(space, tid, modules);
	for (size_t i = known; i < space->mappings.count; i++) {
		const struct mapping *mapping = &space->mappings.items[i];

		trap_random_instructions(space, mapping);
		vec_foreach(place, &schedule->spins)
			if (module_place(mapping->module, *place) == *place)
				trap_known_spin(space, mapping, place_address(*place));
	}
}

static void arm(struct space *space, uint64_t address, unsigned budget)
{
	struct breakpoint *site = space_add_role(space, address, ROLE_SITE);

	if (site)
		site->hits_left = site->budget = MAX_OF(site->budget, budget);
}

static void place_lock_sites(struct space *space, const struct mapping *mapping, unsigned budget)
{
	struct functions locks = { 0 };

	module_find_functions(mapping->module, lock_functions, &locks);
	vec_foreach(lock, &locks)
		if (space_mapping_at(space, lock->start + mapping->bias) == mapping)
			arm(space, lock->start + mapping->bias, budget);
	vec_release(&locks);
}

/* A C++ or Rust symbol holds the plain name after its length. */
static bool is_named(const char *symbol, const char *name)
{
	const char *found = strstr(symbol, name);

	if (!found)
		return false;
	if (found == symbol)
		return !symbol[strlen(name)] || symbol[strlen(name)] == '.';
	return found[-1] == '.' || (found[-1] >= '0' && found[-1] <= '9');
}

static void find_named(const struct functions *functions, const char *name, struct addresses *out)
{
	vec_foreach(function, functions)
		if (!function->is_runtime && is_named(function->name, name))
			vec_push(out, function->start);
}

static uint64_t distance_to(const struct addresses *aims, uint64_t address)
{
	uint64_t nearest = UINT64_MAX;

	vec_foreach(aim, aims)
		nearest = MIN_OF(nearest, *aim > address ? *aim - address : address - *aim);
	return nearest;
}

static void place_memory_sites(struct space *space, const struct mapping *mapping,
			       const struct schedule *schedule, const struct effort *effort)
{
	const struct functions *functions = module_functions(mapping->module);
	bool is_sampled = !mapping->module->is_system || effort->includes_system;
	unsigned kinds = 1U << INSTRUCTION_ATOMIC |
			 (effort->is_atomics_only ? 0 : 1U << INSTRUCTION_SHARED_ACCESS);
	struct addresses aims = { 0 };
	struct addresses mains = { 0 };
	struct addresses sites = { 0 };
	uint64_t total = 1;

	strv_foreach(name, &schedule->aims)
		find_named(functions, name, &aims);
	/* Where libraries are linked in, a test's own code lies around its main function. */
	if (!mapping->module->is_system)
		find_named(functions, "main", &mains);
	vec_foreach(function, functions)
		total += function->is_runtime ? 0 : function->size;
	vec_foreach(function, functions) {
		if (function->is_runtime)
			continue;
		uint64_t state = mix(schedule->seed, function->start);
		uint64_t distance = distance_to(&aims, function->start);
		bool is_known = distance == 0 ||
				(schedule->sharing.count && one_in(&state, effort->sharing_odds) &&
				 code_places_have(&schedule->sharing,
						  module_function_key(mapping->module, function)));
		bool is_tried =
			(distance < NEIGHBOURHOOD && one_in(&state, 2)) ||
			(distance_to(&mains, function->start) < NEAR_MAIN && !one_in(&state, 4)) ||
			(is_sampled && draw(&state) % total < effort->sample_bytes);

		if (is_known || (is_tried && !effort->is_focused))
			find_instructions(space, mapping, function, kinds, &sites);
	}
	vec_foreach(address, &sites)
		arm(space, *address, effort->budget);
	vec_release(&sites);
	vec_release(&mains);
	vec_release(&aims);
}

void sites_place(struct space *space, const struct schedule *schedule)
{
	struct effort effort = effort_of(schedule);
	bool is_worthwhile = space->has_threads;

	/* A shell or another tool of the system shares no memory with the processes around it. */
	vec_foreach(mapping, &space->mappings)
		is_worthwhile = is_worthwhile || !mapping->module->is_system;
	vec_foreach(mapping, &space->mappings) {
		const struct module *module = mapping->module;

		if (mapping->has_sites || !is_worthwhile)
			continue;
		mapping->has_sites = true;
		place_lock_sites(space, mapping, effort.budget * LOCK_BUDGET_FACTOR);
		if (effort.sample_bytes && !module->is_runtime &&
		    (!module->is_system || effort.includes_system || schedule->aims.count))
			place_memory_sites(space, mapping, schedule, &effort);
	}
}

void sites_count_hit(struct space *space, struct breakpoint *site)
{
	/* Thousands of sites in hot code must not each cost their whole share. */
	uint64_t doublings = site->roles & ROLE_SPIN ? 0 : space->site_hits++ / HITS_FOR_DOUBLING;
	unsigned cost = 1U << MIN_OF(doublings, 16);

	if (site->hits_left <= cost)
		space_remove_roles(space, site, ROLE_SITE | ROLE_SPIN);
	else
		site->hits_left -= cost;
}

void sites_rearm(struct space *space, unsigned extra)
{
	vec_foreach(site, &space->breakpoints)
		if (site->budget && space_add_role(space, site->address, ROLE_SITE))
			site->hits_left = site->budget + extra;
}
