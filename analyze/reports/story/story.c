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

static void add_place(struct buf *out, const struct schedule_step *step)
{
	if (step->file)
		buf_printf(out, " at %s:%d", path_basename(step->file), step->line);
	if (step->function)
		buf_printf(out, " in %s", step->function);
	else if (step->program && step->reason != STEP_ENDED)
		buf_printf(out, " in %s", step->program);
}

static bool has_left_before(const struct schedule_steps *steps, const struct schedule_step *step)
{
	for (const struct schedule_step *earlier = steps->items; earlier < step; earlier++)
		if (earlier->thread == step->next)
			return true;
	return false;
}

static char *tell_step(const struct schedule_steps *steps, const struct schedule_step *step)
{
	cleanup_free char *delay = format_seconds((double)step->delay_ns / NS_PER_SECOND);
	struct buf line = { 0 };

	buf_printf(&line, "thread %d %s", step->thread, step_verbs[step->reason]);
	if (step->delay_ns)
		buf_printf(&line, " for %s", delay);
	add_place(&line, step);
	if (step->next && has_left_before(steps, step))
		buf_printf(&line, "; thread %d went on", step->next);
	else if (step->next)
		buf_printf(&line, "; thread %d then ran%s%s", step->next,
			   step->next_function ? " " : "", step->next_function ?: "");
	return buf_take(&line);
}

void story_tell(const struct pin *pin, struct strv *lines)
{
	const struct schedule_steps *steps = &pin->log.steps;
	size_t left_out = steps->count - MIN_OF(steps->count, MOST_STEPS_TOLD);

	for (enum chance_kind kind = 0; kind < CHANCE_COUNT; kind++)
		if (pin->needed_chance & 1 << kind)
			strv_push_owned(lines, story_describe_chance(pin, kind));
	if (left_out)
		strv_push_owned(lines, xasprintf("%zu earlier switch%s left out", left_out,
						 left_out == 1 ? " is" : "es are"));
	for (size_t i = left_out; i < steps->count; i++)
		strv_push_owned(lines, tell_step(steps, &steps->items[i]));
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
