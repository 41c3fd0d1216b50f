#include "analyze/reports/story/story.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/record/results.h"

#define MOST_STEPS_TOLD 16

static const char *const step_verbs[STEP_REASON_COUNT] = {
	[STEP_STOPPED] = "was stopped", [STEP_DELAYED] = "was held up", [STEP_SLEPT] = "slept",
	[STEP_WAITED] = "waited",	[STEP_YIELDED] = "yielded",	[STEP_ENDED] = "ended",
};

static char *describe_clock(uint64_t ns)
{
	cleanup_free char *second = format_utc((int64_t)ns);

	return xasprintf("the clock started at %.*s.%06" PRIu64 "Z", (int)strlen(second) - 1,
			 second, ns % NS_PER_SECOND / 1000);
}

char *story_describe_chance(const struct pin *pin, enum chance_kind kind)
{
	uint64_t value = pin->schedule.chance[kind];

	switch (kind) {
	case CHANCE_CLOCK:
		return describe_clock(value);
	case CHANCE_RANDOM:
		return xstrdup(
			pin->log.random_sample
				?: "the random bytes that the kernel gives a new program (AT_RANDOM) were unlucky");
	case CHANCE_PID:
		return xasprintf("the process id was %" PRIu64, value);
	case CHANCE_LAYOUT:
		return xasprintf("memory lay at the addresses of layout %" PRIu64, value);
	default:
		return value ? xasprintf("directories were listed in shuffled order %" PRIu64,
					 value)
			     : xstrdup("directories were listed in order of name");
	}
}

/* The latest step before `end` in which that thread stopped running, or NULL. */
static const struct schedule_step *last_leaving(const struct schedule_steps *steps,
						const struct schedule_step *end, int thread)
{
	for (const struct schedule_step *step = end; step-- > steps->items;)
		if (step->thread == thread)
			return step;
	return NULL;
}

/* A wait that lasts until another thread ends, or until the crash, is no part of a race. */
static bool is_join(const struct schedule_log *log, const struct schedule_step *step)
{
	const struct schedule_step *end = log->steps.items + log->steps.count;
	const struct schedule_step *waker = step + 1;

	while (waker < end && waker->next != step->thread)
		waker++;
	return step->reason == STEP_WAITED &&
	       (waker < end ? waker->reason == STEP_ENDED : !log->has_hung);
}

/* The end of a thread matters only where it lets one go on that was forced aside. */
static bool is_plain_end(const struct schedule_steps *steps, const struct schedule_step *step)
{
	const struct schedule_step *earlier = last_leaving(steps, step, step->next);

	return step->reason == STEP_ENDED && !(earlier && step_is_forced(earlier));
}

/* A delay with no other thread to run, and then a switch at the same place, are one event. */
static bool continues(const struct schedule_step *earlier, const struct schedule_step *step)
{
	return earlier->reason == STEP_DELAYED && !earlier->next && step_is_forced(step) &&
	       earlier->thread == step->thread &&
	       (step->is_newborn ||
		(earlier->line == step->line && str_equal(earlier->call ?: "", step->call ?: "")));
}

struct schedule_steps story_steps(const struct pin *pin)
{
	const struct schedule_steps *all = &pin->log.steps;
	struct schedule_steps told = { 0 };

	vec_foreach(step, all) {
		int64_t earlier_delay = 0;

		if (is_join(&pin->log, step) || is_plain_end(all, step))
			continue;
		if (told.count && continues(&told.items[told.count - 1], step))
			earlier_delay = told.items[--told.count].delay_ns;
		struct schedule_step *added = vec_push(&told, *step);

		added->delay_ns += earlier_delay;
		added->reason = earlier_delay ? STEP_DELAYED : step->reason;
	}
	return told;
}

static char *describe_delay(int64_t ns)
{
	return ns < NS_PER_SECOND / 1000 ? xasprintf("%" PRId64 " µs", ns / 1000)
					 : format_seconds((double)ns / NS_PER_SECOND);
}

static void add_place(struct buf *out, const struct schedule_step *step)
{
	if (step->is_newborn) {
		buf_add_str(out, " before it began");
		return;
	}
	if (step->file)
		buf_printf(out, " at %s:%d", path_basename(step->file), step->line);
	else if (step->call)
		buf_printf(out, " at a call of %s", step->call);
	if (step->function)
		buf_printf(out, " in %s", step->function);
	else if (step->program && step->reason != STEP_ENDED)
		buf_printf(out, " in %s", step->program);
	if (step->is_halfway)
		buf_add_str(out, ", between a load and its store");
}

static char *tell_step(const struct schedule_steps *steps, const struct schedule_step *step,
		       const char *noun)
{
	cleanup_free char *delay = describe_delay(step->delay_ns);
	struct buf line = { 0 };

	buf_printf(&line, "%s %d", noun, step->thread);
	if (step->is_newborn && step->file)
		buf_printf(&line, ", created at %s:%d,", path_basename(step->file), step->line);
	buf_printf(&line, " %s", step_verbs[step->reason]);
	if (step->delay_ns)
		buf_printf(&line, " for %s", delay);
	add_place(&line, step);
	if (step->next && last_leaving(steps, step, step->next))
		buf_printf(&line, "; %s %d went on", noun, step->next);
	else if (step->next && !(step + 1 < steps->items + steps->count && step[1].is_newborn))
		buf_printf(&line, "; %s %d then ran%s%s", noun, step->next,
			   step->next_function ? " " : "", step->next_function ?: "");
	return buf_take(&line);
}

void story_tell(const struct pin *pin, struct strv *lines)
{
	struct schedule_steps steps = story_steps(pin);
	size_t left_out = steps.count - MIN_OF(steps.count, MOST_STEPS_TOLD);

	for (enum chance_kind kind = 0; kind < CHANCE_COUNT; kind++)
		if (pin->needed_chance & 1 << kind)
			strv_push_owned(lines, story_describe_chance(pin, kind));
	if (left_out)
		strv_push_owned(lines, xasprintf("%zu earlier switch%s left out", left_out,
						 left_out == 1 ? " is" : "es are"));
	for (size_t i = left_out; i < steps.count; i++)
		strv_push_owned(lines, tell_step(&steps, &steps.items[i],
						 pin->log.has_threads ? "thread" : "process"));
	vec_release(&steps);
}

void story_of_folder(const char *dir, struct strv *lines)
{
	cleanup_json json_t *run = result_read(dir, RECORD_JSON);
	cleanup_json json_t *result = result_read(dir, RECORD_PIN);
	cleanup_pin struct pin pin = { 0 };

	fields_from_json(&pin_type, json_object_get(run, "pin"), &pin);
	if (pin_is_set(&pin))
		story_tell(&pin, lines);
	else if (str_equal(json_get_string(result, "verdict"), "pinned"))
		json_to_strv(json_object_get(result, "explanation"), lines);
}
