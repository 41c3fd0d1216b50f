#include "capture/inject/call_table.h"

#include <stdio.h>

const char *const allocator_names[ALLOCATOR_COUNT] = {
	[ALLOCATOR_MALLOC] = "malloc",
	[ALLOCATOR_CALLOC] = "calloc",
	[ALLOCATOR_REALLOC] = "realloc",
};

static const struct call_path *path_of(struct attempt *attempt)
{
	if (!attempt->has_path)
		attempt->take_path(attempt);
	attempt->has_path = true;
	return &attempt->path;
}

/* Counts a call at its site. Returns the slot if the site is new, and otherwise NULL. */
static struct call_table_site *enter_site(struct call_table *table, struct call_table_site *sites,
					  size_t capacity, uint32_t rule, uint64_t id,
					  uint64_t occurrence)
{
	uint64_t key = id ^ ((uint64_t)rule << 1); /* odd, like the id */

	for (size_t probe = 0; probe < capacity; probe++) {
		struct call_table_site *site = &sites[((key >> 8) + probe) % capacity];
		uint64_t found = 0;
		bool is_new = atomic_compare_exchange_strong(&site->key, &found, key);

		if (!is_new && found != key)
			continue;
		site->count++;
		if (!is_new)
			return NULL;
		site->id = id;
		site->rule = rule;
		site->occurrence = occurrence;
		site->order = ++table->next_order;
		return site;
	}
	table->overflowed = true;
	return NULL;
}

static void survey(struct call_table *table, uint32_t rule, uint64_t occurrence,
		   struct attempt *attempt)
{
	const struct call_path *path = path_of(attempt);

	if (attempt->in_side_thread)
		table->rules[rule].threaded = true;
	if (!call_path_starts_in_loader(path) && !attempt->for_sanitizer)
		enter_site(table, table->surveyed, SURVEY_LIMIT, rule, call_path_id(path),
			   occurrence);
}

static void book_fault(struct call_table *table, uint32_t rule, uint64_t occurrence,
		       struct attempt *attempt)
{
	const struct call_path *path = path_of(attempt);
	struct call_table_site *site = enter_site(table, table->fault_sites, FAULT_LIMIT, rule,
						  call_path_id(path), occurrence);

	if (!site)
		return;
	struct call_table_fault *fault = &table->faults[site - table->fault_sites];

	snprintf(fault->file, sizeof(fault->file), "%s", attempt->file ? attempt->file : "");
	call_path_format(path, fault->frames);
}

static bool picks(const struct trigger *trigger, uint64_t occurrence)
{
	return occurrence >= trigger->first && occurrence <= trigger->last && trigger->step &&
	       (occurrence - trigger->first) % trigger->step == 0;
}

bool call_table_judge(struct call_table *table, uint32_t rule, struct attempt *attempt)
{
	struct call_table_rule *state = &table->rules[rule];
	const struct trigger *trigger = &state->trigger;

	if (state->calls >= trigger->last)
		return false;
	if (trigger->site && call_path_id(path_of(attempt)) != trigger->site)
		return false;
	uint64_t occurrence = ++state->calls;

	if (!picks(trigger, occurrence))
		return false;
	if (trigger->action == ACTION_SURVEY) {
		survey(table, rule, occurrence, attempt);
		return false;
	}
	if (state->fired < UNWIND_LIMIT && trigger->action == ACTION_FAIL) {
		path_of(attempt);
		if (attempt->for_sanitizer)
			return false;
		book_fault(table, rule, occurrence, attempt);
	}
	state->fired++;
	return true;
}

bool program_is_exempt(const char *name)
{
	return strncmp(name, "llvm-symbolizer", strlen("llvm-symbolizer")) == 0;
}
