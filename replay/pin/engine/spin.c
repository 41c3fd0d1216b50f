#include "replay/pin/engine/spin.h"

#include "base/clock.h"
#include "replay/pin/engine/clock.h"
#include "replay/pin/engine/threads.h"
#include "replay/pin/memory/mix.h"
#include "replay/pin/memory/sites.h"

/* Looks come at doubling intervals, and each costs about a tenth of the time before it. */
#define FIRST_LOOK_NS (2 * MILLISECOND)
#define CPU_NS_FOR_STEP (200 * MICROSECOND)
#define FEWEST_STEPS 24
#define MOST_STEPS 2048
#define FRUITLESS_SPIN_HITS 64
#define FEWEST_TURNS 8
#define DEBUGGER_PATIENCE_FACTOR 100

void spin_reset(struct tracer *tracer)
{
	struct stretch *stretch = &tracer->stretch;

	stretch->cpu_at_start = 0;
	stretch->steps_left = 0;
}

bool spin_tick(struct tracer *tracer, const struct thread *thread)
{
	struct stretch *stretch = &tracer->stretch;
	int64_t patience = tracer->schedule->patience_ns;
	struct timespec cpu;
	clockid_t clock;

	if (stretch->steps_left || clock_getcpuclockid(thread->pid, &clock) != 0 ||
	    clock_gettime(clock, &cpu) < 0)
		return false;
	if (!stretch->cpu_at_start) {
		stretch->cpu_at_start = timespec_to_ns(cpu);
		stretch->next_probe = FIRST_LOOK_NS;
	}
	int64_t used = timespec_to_ns(cpu) - stretch->cpu_at_start;

	stretch->is_overdue = used > patience * (tracer->observer ? DEBUGGER_PATIENCE_FACTOR : 1);
	if (used < stretch->next_probe && !stretch->is_overdue)
		return false;
	stretch->steps_left =
		(size_t)MIN_OF(MAX_OF(used / CPU_NS_FOR_STEP, FEWEST_STEPS), MOST_STEPS);
	stretch->next_probe = 2 * used;
	stretch->steps.count = 0;
	stretch->has_goal = false;
	return true;
}

static struct probe_step look_at(const struct thread *thread)
{
	uint64_t pc = cpu_get(&thread->registers, CPU_PC);
	uint8_t code[CPU_LONGEST_INSTRUCTION];
	size_t size = space_read_code(thread->space, pc, code, sizeof(code));
	uint64_t operand = 0;

	space_read(thread->space, cpu_access(code, size, &thread->registers).address, &operand,
		   sizeof(operand));
	return (struct probe_step){ pc,
				    mix(cpu_hash_state(thread->tid, &thread->registers), operand) };
}

/* The goal is the same whichever instruction of the loop the look began at. */
static void find_goal(struct stretch *stretch)
{
	const struct probe_step *steps = stretch->steps.items;
	size_t turn = stretch->steps.count / 2;

	if (stretch->steps.count % 2 || memcmp(steps, steps + turn, turn * sizeof(*steps)) != 0)
		return;
	stretch->has_goal = true;
	stretch->steps_left = turn + 1;
	stretch->goal = steps[0];
	for (const struct probe_step *step = steps; step < steps + turn; step++)
		if (step->pc < stretch->goal.pc ||
		    (step->pc == stretch->goal.pc && step->state < stretch->goal.state))
			stretch->goal = *step;
}

static void stop_in_spin(struct tracer *tracer, struct thread *thread, enum breakpoint_role role,
			 uint64_t pc)
{
	struct breakpoint *breakpoint = pc ? space_add_role(thread->space, pc, role) : NULL;

	thread->point =
		(struct point){ .kind = POINT_SPIN, .place = breakpoint ? breakpoint->place : 0 };
	spin_reset(tracer);
	if (!breakpoint)
		return;
	breakpoint->hits_left = FRUITLESS_SPIN_HITS;
	if (role == ROLE_KNOWN_SPIN) {
		vec_push(&tracer->log.spins, breakpoint->place);
		return;
	}
	thread->is_past_breakpoint = true;
	thread->spin_state = cpu_hash_state(thread->tid, &thread->registers);
}

/* The lowest instruction of a short loop that the whole look stayed in, or 0. */
static uint64_t find_short_loop(const struct stretch *stretch)
{
	uint64_t lowest = UINT64_MAX;
	size_t turns = 0;

	vec_foreach(step, &stretch->steps)
		lowest = MIN_OF(lowest, step->pc);
	vec_foreach(step, &stretch->steps)
		turns += step->pc == lowest;
	return turns >= FEWEST_TURNS ? lowest : 0;
}

static void preempt(struct tracer *tracer, struct thread *thread)
{
	/* With nobody to wait for, it is just slow or stuck, and only its time counts. */
	if (!threads_next(tracer, thread) && clock_next_deadline(tracer) == NEVER) {
		clock_wait(tracer, tracer->schedule->patience_ns);
		spin_reset(tracer);
		return;
	}
	tracer_note_loose(tracer, LOOSE_SPIN);
	clock_wait(tracer, MIN_OF(tracer->schedule->patience_ns,
				  MAX_OF(clock_next_deadline(tracer) - tracer->time.now, 0)));
	stop_in_spin(tracer, thread, ROLE_KNOWN_SPIN, find_short_loop(&tracer->stretch));
}

bool spin_wants_step(struct tracer *tracer, struct thread *thread)
{
	struct stretch *stretch = &tracer->stretch;

	if (!stretch->steps_left)
		return false;
	struct probe_step step = look_at(thread);

	if (stretch->has_goal && memcmp(&step, &stretch->goal, sizeof(step)) == 0) {
		stop_in_spin(tracer, thread, ROLE_SPIN, step.pc);
		return false;
	}
	stretch->steps_left--;
	if (!stretch->has_goal) {
		vec_push(&stretch->steps, step);
		find_goal(stretch);
	}
	if (!stretch->steps_left && stretch->is_overdue)
		preempt(tracer, thread);
	return stretch->steps_left > 0;
}

/* The loop may lie in a function that is also called for real work. Then the registers differ. */
enum point_kind spin_point_kind(struct thread *thread, struct breakpoint *breakpoint)
{
	if (breakpoint->roles & ROLE_KNOWN_SPIN)
		return POINT_SPIN;
	uint64_t state = cpu_hash_state(thread->tid, &thread->registers);
	bool is_same = state == thread->spin_state;

	thread->spin_state = state;
	if (is_same)
		breakpoint->hits_left = FRUITLESS_SPIN_HITS;
	else
		sites_count_hit(thread->space, breakpoint);
	return is_same ? POINT_SPIN : POINT_SITE;
}
