#include "replay/pin/engine/sharing.h"

#define MOST_LOGGED_FUNCTIONS 128

static void log_function(struct tracer *tracer, const struct space *space, uint64_t pc)
{
	const struct mapping *mapping = space_mapping_at(space, pc);
	const struct function *function =
		mapping ? module_function_at(mapping->module, pc - mapping->bias) : NULL;

	if (function && tracer->log.sharing.count < MOST_LOGGED_FUNCTIONS)
		code_places_add(&tracer->log.sharing,
				module_function_key(mapping->module, function));
}

void sharing_note(struct tracer *tracer, const struct thread *thread, const struct access *access)
{
	struct space *space = thread->space;
	struct memory_use use = { thread->number, cpu_get(&thread->registers, CPU_PC),
				  tracer->log.threads, access->writes };
	size_t *position = word_map_at(&space->use_by_address, access->address);

	if (!*position) {
		vec_push(&space->uses, use);
		*position = space->uses.count;
		return;
	}
	struct memory_use *last = &space->uses.items[*position - 1];
	/* What was done before a thread was created cannot race with that thread. */
	bool is_concurrent = last->thread != use.thread && use.thread <= last->threads_so_far;

	if (is_concurrent && (last->writes || use.writes)) {
		log_function(tracer, space, last->pc);
		log_function(tracer, space, use.pc);
	}
	if (use.writes || !last->writes || last->thread != use.thread)
		*last = use;
}
