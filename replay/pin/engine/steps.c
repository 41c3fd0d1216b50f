#include "replay/pin/engine/steps.h"

#include "base/compat.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/elf/demangle.h"
#include "capture/trace/filter.h"

#define MOST_STEPS 200
#define STEPS_BEFORE_FAILURE 8
#define MOST_NAMING_TRIES 12

static const char *const library_sources[] = { "/usr/include/", "/usr/lib/",	 "/usr/share/go",
					       "/rustc/",	"/compiler-rt/", "/libsanitizer/",
					       "/src/runtime/" };

static bool is_own_source(const struct source_place *place)
{
	array_foreach(part, library_sources)
		if (place->file && strstr(place->file, *part))
			return false;
	return place->file;
}

static void unwind(struct tracer *tracer, struct thread *thread, struct call_path *ret)
{
	struct registers shown = thread->registers;
	bool is_clone = thread->call.number == SYS_clone || thread->call.number == SYS_clone3;

	/* The C library's unwind tables end before that call, since it returns on two stacks. */
	if (is_clone && cpu_get(&shown, CPU_PC) == thread->call.pc)
		cpu_set(&shown, CPU_PC, thread->call.pc - cpu_call_instruction.length - 1);
	cpu_write_registers(thread->tid, &shown);
	if (libdw_load(NULL) == 0 && unwinder_select(&tracer->unwinder, thread->pid, thread->tid))
		unwinder_walk(&tracer->unwinder, thread->tid, ret);
	cpu_write_registers(thread->tid, &thread->registers);
}

/* The innermost frame of the project's own source; failing that, of any code but the runtime's. */
static struct source_place locate(struct tracer *tracer, struct thread *thread)
{
	struct source_place best = { 0 };
	struct call_path path = { 0 };

	unwind(tracer, thread, &path);
	for (size_t i = 0; i < path.depth; i++) {
		const struct call_frame *frame = &path.frames[i];
		const struct mapping *mapping = space_mapping_at(thread->space, frame->address);
		cleanup_source_places struct source_places places = { 0 };

		if (!mapping || mapping->module->is_runtime)
			continue;
		const struct function *function =
			module_function_at(mapping->module, frame->address - mapping->bias);

		if (function && function->is_runtime)
			continue;
		unwinder_source(&tracer->unwinder, frame, &places);
		vec_foreach(place, &places) {
			if (!is_own_source(place))
				continue;
			free(best.function);
			return (struct source_place){ take_ptr(place->function),
						      take_ptr(place->file), place->line, 0 };
		}
		if (!best.function && function && function->name[0] &&
		    !str_equal(function->name, "_start"))
			best.function = demangle(function->name);
	}
	return best;
}

static void locate_step(struct tracer *tracer, struct thread *thread)
{
	if (!thread->step_to_locate)
		return;
	struct schedule_step *step = &tracer->log.steps.items[thread->step_to_locate - 1];
	struct source_place place = step->is_newborn ? thread->birthplace : locate(tracer, thread);

	step->function = step->is_newborn ? xstrdup_or_null(place.function) : place.function;
	step->file = step->is_newborn ? xstrdup_or_null(place.file) : place.file;
	step->line = place.line;
	thread->step_to_locate = 0;
}

/* A new thread has no frames of its own, so it is known by the place that created it. */
void steps_note_birth(struct tracer *tracer, struct thread *parent, struct thread *child)
{
	child->is_newborn = child->tid != child->pid;
	if (child->is_newborn && tracer->schedule->wants_steps && child->number < MOST_STEPS)
		child->birthplace = locate(tracer, parent);
}

void steps_leave(struct tracer *tracer, struct thread *thread, enum step_reason reason,
		 int64_t delay_ns)
{
	tracer->leaving = (struct schedule_step){ .reason = reason,
						  .thread = thread->number,
						  .delay_ns = delay_ns };
	tracer->leaver = thread;
	tracer->step_to_name = 0;
}

static void log_leaving(struct tracer *tracer, const struct thread *next)
{
	struct thread *leaver = take_ptr(tracer->leaver);
	struct schedule_steps *steps = &tracer->log.steps;
	bool is_forced = step_is_forced(&tracer->leaving);

	if (!leaver || (leaver == next && !is_forced))
		return;
	uint64_t last = tracer->schedule->last_step;
	uint64_t number = ++tracer->step_count;
	bool is_late = !next || (number <= last && number + STEPS_BEFORE_FAILURE > last);

	if (!tracer->schedule->wants_steps || !(is_forced || is_late) || steps->count >= MOST_STEPS)
		return;
	tracer->leaving.next = next && next != leaver ? next->number : 0;
	tracer->leaving.program =
		leaver->program ? xstrdup(path_basename(leaver->program->path)) : NULL;
	tracer->leaving.is_halfway = leaver->update.stage == UPDATE_LOADED;
	tracer->leaving.is_newborn = leaver->is_newborn;
	if (leaver->position != POSITION_CODE && leaver->state < THREAD_DEAD &&
	    !leaver->call.is_sleep)
		tracer->leaving.call = native_syscall_name((int)leaver->call.number);
	vec_push(steps, tracer->leaving);
	tracer->step_to_name = tracer->leaving.next ? steps->count : 0;
	tracer->naming_tries = 0;
	/* A thread that sleeps in the kernel cannot be unwound until it has woken. */
	leaver->step_to_locate = leaver->state < THREAD_DEAD ? steps->count : 0;
	if (leaver->state < THREAD_BLOCKED)
		locate_step(tracer, leaver);
}

void steps_enter(struct tracer *tracer, struct thread *thread)
{
	locate_step(tracer, thread);
	log_leaving(tracer, thread);
}

void steps_pass_point(struct tracer *tracer, struct thread *thread)
{
	if (!tracer->step_to_name)
		return;
	struct source_place place = locate(tracer, thread);

	tracer->log.steps.items[tracer->step_to_name - 1].next_function = place.function;
	if (place.function || ++tracer->naming_tries == MOST_NAMING_TRIES)
		tracer->step_to_name = 0;
	free(place.file);
}

void steps_finish(struct tracer *tracer)
{
	log_leaving(tracer, NULL);
	vec_foreach(thread, &tracer->threads)
		if ((*thread)->state < THREAD_BLOCKED)
			locate_step(tracer, *thread);
}
